package containers_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	stable = verifytest.Flatcar
	lts    = verifytest.Flatcar + "osChannel: lts\n"
	mirror = "artifacts: {registries: {docker.io: {mirror: 'https://mirror.example'}}}\n"

	cri  = `plugins."io.containerd.grpc.v1.cri"`
	v2   = "version = 2\n"
	runc = "[" + cri + ".containerd.runtimes.runc]\n" +
		"runtime_type = 'io.containerd.runc.v2'\noptions.SystemdCgroup = true\n"

	mainPath   = "/etc/containerd/config.toml"
	dropInPath = "/etc/containerd/conf.d/site.toml"
	hostsPath  = "/etc/containerd/certs.d/docker.io/hosts.toml"
)

// file returns a snippet with one file. A mark at the start of the text goes to where such a text is reported.
func file(path, text string) string {
	text, isMarked := strings.CutPrefix(text, "▸")
	mark := ""
	if isMarked {
		mark = "▸"
	}
	return verifytest.File(path, "contents: {inline: "+mark+strconv.Quote(text)+"}")
}

func row(cluster, path, text, want string) verifytest.Row {
	return verifytest.Row{Cluster: cluster, Snippet: file(path, text), Want: want}
}

func TestRefusesWhatStopsContainerd(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"no quotes":         row(stable, dropInPath, "▸root = /var/lib/x", "containerd-syntax"),
		"version in quotes": row(lts, dropInPath, "▸version = '2'", "version takes a whole number"),
		"one import":        row(stable, dropInPath, "▸imports = 'a.toml'", "imports takes a list"),
		"a value for a table": row(stable, dropInPath, "▸"+v2+"["+cri+"]\nregistry = 'docker.io'",
			"registry takes a table"),
		"a port as a number": row(lts, dropInPath, "▸"+v2+"["+cri+"]\nstream_server_port = 10010", "takes text"),
		"a type in version 3": row(lts, dropInPath,
			"▸version = 3\n[plugins.'io.containerd.cri.v1.images']\nmax_concurrent_downloads = '9'", "containerd-type"),
		"half of CRI off": row(stable, dropInPath, "▸disabled_plugins = ['io.containerd.cri.v1.images']",
			"containerd-cri-off"),
		"mirrors and config_path in one drop-in": row(stable, dropInPath,
			"▸["+cri+".registry]\nconfig_path = '/x'\nmirrors.'docker.io'.endpoint = ['https://m']",
			"containerd-conflict"),
		"the type of runc emptied": row(stable, dropInPath,
			"▸"+v2+"["+cri+".containerd.runtimes.runc]\nruntime_type = ''", "has no runtime_type"),
		"an old release of stable": row(stable+"osVersion: 4230.2.4\n", mainPath, "▸version = 3",
			"cannot read version 3"),
		"a byte order mark in config.toml": {
			Cluster: stable,
			Snippet: verifytest.File(mainPath, `contents: ▸{source: "data:,%EF%BB%BFversion%20%3D%202"}`),
			Want:    "byte order mark",
		},
	})
}

func TestWarnsOfWhatContainerdIgnores(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"a misspelt plugin": row(stable, dropInPath,
			"▸version = 3\n[plugins.'io.containerd.cri.v1.image']\nsnapshotter = 'zfs'\nuse_local_image_pull = true",
			`did you mean "io.containerd.cri.v1.images"`),
		"a key of version 2 in a table of version 3": row(stable, dropInPath,
			"▸version = 3\n[plugins.'io.containerd.cri.v1.images']\nsandbox_image = 'pause'", "pinned_images.sandbox"),
		"an option beside its table": row(stable, mainPath,
			"▸"+v2+"["+cri+".containerd.runtimes.runc]\nSystemdCgroup = true", "options.SystemdCgroup"),
		"runtimes a level too high": row(stable, dropInPath,
			"▸"+v2+"["+cri+".runtimes.kata]\nruntime_type = 'x'", "containerd.runtimes"),
		"what version 2 has no name for": row(lts, dropInPath,
			"▸version = 3\n[plugins.'io.containerd.cri.v1.images']\nuse_local_image_pull = true",
			"containerd 1.7, which has no use_local_image_pull"),
		"tls on containerd 2": row(stable, dropInPath,
			"▸"+v2+"["+cri+".registry.configs.r.tls]\ninsecure_skip_verify = true\nca_file = '/x'", "has no tls"),
		"a short name in version 2": row(stable, mainPath, "▸"+v2+"[plugins.cri]\nenable_cdi = true\n"+runc,
			"would ignore this table"),
		"version 4": row(verifytest.FCOS, mainPath, "▸version = 4", "newer than 2.2"),
		"true in quotes": row(stable, dropInPath,
			"▸"+v2+"["+cri+".containerd.runtimes.runc.options]\nSystemdCgroup = 'true'", "containerd-cgroup-driver"),
		"a second runtime with no type": row(stable, dropInPath,
			"▸"+v2+"["+cri+".containerd.runtimes.kata]\npod_annotations = ['a']", "has no runtime_type"),
		"mirrors beside those of the cluster file": row(lts+mirror, dropInPath,
			"▸"+v2+"["+cri+".registry.mirrors.'quay.io']\nendpoint = ['https://m']", "rules out config_path"),
		"a switch in quotes in hosts.toml": row(stable, hostsPath, "▸[host.'https://m']\nskip_verify = 'true'",
			"skip_verify takes true or false"),
		"the wrong folder": {
			Cluster: stable,
			Snippet: verifytest.File("▸/etc/containerd/config.d/a.toml", "contents: {inline: version = 2}"),
			Want:    "name it like /etc/containerd/conf.d/site.toml",
		},
		"another file on the command line": {
			Cluster: verifytest.FCOS,
			Snippet: unit("containerd.service", "▸", "ExecStart=\nExecStart=/usr/bin/containerd --config=/usr/a.toml"),
			Want:    "would read /usr/a.toml",
		},
	})
}

func unit(name, mark, lines string) string {
	return verifytest.Unit(name, "dropins: [{name: zz.conf, contents: "+mark+strconv.Quote("[Service]\n"+lines)+"}]")
}

func TestPassesWhatContainerdTakes(t *testing.T) {
	verifytest.PassRows(t, map[string]verifytest.Row{
		"version 3 on LTS": row(lts, dropInPath,
			"version = 3\n[plugins.'io.containerd.cri.v1.runtime'.cni]\nbin_dirs = ['/opt/cni/bin']", ""),
		"version 1":        row(lts, dropInPath, "[plugins.cri]\nenable_cdi = true", ""),
		"an empty drop-in": row(stable, dropInPath, "", ""),
		"a newer key":      row(stable, dropInPath, v2+"["+cri+"]\nenable_criu_restore = true", ""),
		"another plugin": row(stable, dropInPath,
			v2+"[plugins.'io.containerd.transfer.v1.local']\nconfig_path = '/x'\nmax_concurrent_downloads = 9", ""),
		"a runtime's own options": row(stable, dropInPath, v2+"["+cri+".containerd.runtimes.runsc]\n"+
			"runtime_type = 'io.containerd.runsc.v1'\noptions = {ConfigPath = '/x', config_path = '/x'}", ""),
		"a runtime's own file": row(stable, "/etc/containerd/runsc.toml", "log_path = '/x'\n[runsc_config]", ""),
		"a README":             row(stable, "/etc/containerd/conf.d/README", "Ask the platform team.", ""),
		"mirrors alone": row(lts, dropInPath,
			v2+"["+cri+".registry.mirrors.'quay.io']\nendpoint = ['https://m']", ""),
		"an empty table of mirrors": row(stable+mirror, dropInPath, v2+"["+cri+".registry.mirrors]", ""),
		"the socket by its link": row(stable, dropInPath,
			"grpc.address = '/var/run/containerd/containerd.sock'", ""),
		"a whole config.toml":    row(lts, mainPath, v2+runc, ""),
		"version 1 on stable":    row(stable, mainPath, runc, ""),
		"a new release of LTS":   row(lts+"osVersion: 4593.3.0\n", mainPath, "version = 3\n"+runcInVersion3, ""),
		"a node with no kubelet": row(verifytest.FlatcarDocker, dropInPath, "disabled_plugins = ['cri']", ""),
		"hosts.toml with a header": row(stable, hostsPath,
			"[host.'https://m']\ncapabilities = ['Pull']\nca = ['a.crt']\nheader.server = ['x']", ""),
		"the unit names our file": {
			Cluster: stable,
			Snippet: unit("containerd.service", "",
				"ExecStart=\nExecStart=/usr/bin/containerd -c ${CONTAINERD_CONFIG}"),
		},
	})
}

const runcInVersion3 = "[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]\n" +
	"options.SystemdCgroup = true"

func TestADownloadedDropInGetsANote(t *testing.T) {
	verifytest.ExpectRows(t, diag.Note, map[string]verifytest.Row{"alone": {
		Cluster: lts,
		Snippet: verifytest.File("▸"+dropInPath,
			"contents: {source: 'https://a.example/a', verification: {hash: sha256-"+strings.Repeat("0", 64)+"}}"),
		Want: "any key of the CRI plugin in it",
	}})
}

func TestAWarningHidesNoError(t *testing.T) {
	snippet := file(dropInPath, "disabled_plugins = ['cri']\n[metrics]\naddr_ess = 'a'")
	if problems := verifytest.Problems(t, rulecase.Files{rulecase.Snippet: snippet}); len(problems) != 2 {
		t.Errorf("want two problems, got:\n%s", problems)
	}
}

func TestNoPartOfAPasswordReachesAMessage(t *testing.T) {
	for _, line := range []string{`password = "a\Zebra"`, "password = Zebra", "password = ['Zebra']"} {
		snippet := file(dropInPath, "["+cri+".registry.configs.r.auth]\n"+line)
		problems := verifytest.Problems(t, rulecase.Files{rulecase.Snippet: snippet})
		if len(problems) != 1 || strings.Contains(problems[0].Message, "Z") {
			t.Errorf("%s draws:\n%s", line, problems)
		}
	}
}
