package network_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func remote(source string) string {
	return verifytest.File("/etc/site", "contents: {source: "+source+"}")
}

func TestDownloadsBeforeTheLinkExists(t *testing.T) {
	const (
		source = "'https://files.example/a'"
		ip     = "host: {kernelArguments: ['ip=192.0.2.11::192.0.2.1:24::eth0:none']}\n"
		merge  = "ignition: {config: {merge: [{source: ▸" + source + "}]}}\n"
		luks   = "storage: {luks: [{name: data, device: /dev/sdb, "
		tang   = luks + "clevis: {tang: [{url: ▸'http://tang.example', thumbprint: a"
	)
	unmarked := strings.NewReplacer("▸", "").Replace
	verifytest.ExpectRows(t, diag.Warning, rows{
		"a file": row(static, remote("▸'https://me:sesame@files.example/a'"), "/etc/site from files.example before"),
		"a part": row(static,
			verifytest.File("/etc/site", "append: [{inline: a}, {source: ▸"+source+"}]"), "a part of /etc/site"),
		"a CA": row(static,
			"ignition: {security: {tls: {certificate_authorities: [{source: ▸"+source+"}]}}}", "fetches a CA"),
		"a key":                 row(static, luks+"key_file: {source: ▸"+source+"}}]}", "the key of data"),
		"Tang":                  row(fcos+static, tang+"}]}}]}", "give it in advertisement"),
		"a VLAN":                row("link: {vlan: 10}\n"+dhcp, remote("▸"+source), "VLAN exists"),
		"LACP":                  row(bonded, remote("▸"+source), "bond exists"),
		"before the arguments":  row(static+ip+"installDisk: /dev/sda\n", merge, "fetches a config"),
		"a proxy is no further": row(static+"host: {proxy: {https: 'http://p'}}\n", merge, "remote-without-network"),
	})
	verifytest.PassRows(t, rows{
		"DHCP":                   passes(dhcp, remote(source)),
		"a bond on plain ports":  passes(strings.Replace(bonded, "802.3ad", "active-backup", 1), remote(source)),
		"ip= in the settings":    passes(static+ip, remote(source)),
		"ip= in the snippet":     passes(static, remote(source)+"kernel_arguments: {should_exist: [ip=dhcp]}"),
		"ip= on the boot's line": passes(static+ip, unmarked(merge)),
		"a data URL":             passes(static, remote("'data:,a'")),
		"Tang, known ahead":      passes(fcos+static, unmarked(tang)+", advertisement: '{}'}]}}]}"),
	})
}

func TestADownloadThatALaterSnippetReplaces(t *testing.T) {
	problems := verifytest.Problems(t, rulecase.Files{
		rulecase.ClusterFile: static + "butane: [site.bu, later.bu]\n",
		rulecase.Snippet:     remote("'https://files.example/a'"),
		"later.bu":           file("/etc/site", "Welcome"),
	})
	if len(problems) > 0 {
		t.Error(problems)
	}
}

func TestDownloadsPastTheProxy(t *testing.T) {
	const proxy = "host: {proxy: {https: {env: PROXY}, noProxy: [.corp.example, 'files.example:8443']}}\n"
	t.Setenv("PROXY", "http://192.0.2.2:3128")
	for source, warns := range map[string]bool{
		"https://files.example/a":       true,
		"https://notcorp.example/a":     true,
		"https://198.51.100.2/a":        true,
		"https://files.example:8443/a":  false,
		"https://Files.Corp.Example/a":  false,
		"https://192.0.2.2/a":           false,
		"http://files.example/no-proxy": false,
		"tftp://files.example/a":        false,
	} {
		files := rulecase.Files{rulecase.ClusterFile: proxy, rulecase.Snippet: remote(source)}
		problems := verifytest.Problems(t, files)
		if warned := len(problems) == 1 && problems[0].Rule == "remote-without-proxy"; warned != warns ||
			!warns && len(problems) > 0 {
			t.Errorf("%s: want a warning: %v, got: %s", source, warns, problems)
		}
	}
}

func TestIgnitionMayBeToldToConnectDirectly(t *testing.T) {
	verifytest.PassRows(t, rows{"no_proxy": passes("host: {proxy: {https: 'http://p'}}\n",
		remote("https://files.example/a")+"ignition: {proxy: {no_proxy: [files.example]}}")})
}
