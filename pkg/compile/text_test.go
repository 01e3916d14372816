package compile_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
)

const oneNode = `version: 1
name: demo
os: flatcar
nodes: [{name: cp, roles: control-plane, ip: 192.0.2.11}]
`

// Each setting that takes text is refused a line break. Other awkward text is either refused
// too, or arrives as the want says, in the quoting of the file that it lands in.
func TestTextStaysText(t *testing.T) {
	const awkward = `a "b" $c %d`
	for setting, want := range map[string]string{
		"host: {sysctls: {kernel.core_pattern: TEXT}}":                     `kernel.core_pattern = a "b" $c %d` + "\n",
		"kubernetes: {extraArgs: {kubelet: {provider-id: TEXT}}}":          `"--provider-id=a \"b\" $$c %%d"`,
		"kubernetes: {extraArgs: {scheduler: {master: TEXT}}}":             `value: a "b" $$c %d` + "\n",
		"flannel: {interfaceRegex: TEXT}":                                  `--iface-regex=a "b" $c %d` + "\n",
		"artifacts: {registries: {r.test: {username: u, password: TEXT}}}": `password = "a \"b\" $c %d"`,
		"artifacts: {registries: {r.test: {mirror: TEXT}}}":                "",
		"artifacts: {registries: {TEXT: {}}}":                              "",
		"artifacts: {mirror: TEXT}":                                        "",
		"dns: {domain: TEXT}":                                              "",
		"dns: {search: TEXT}":                                              "",
		"etcd: {external: {endpoints: TEXT}}":                              "",
		"etcd: {external: {endpoints: 'https://e', ca: {onNode: TEXT}}}":   "",
		"flannel: {etcdPrefix: TEXT}":                                      "",
		"flannel: {interface: TEXT}":                                       "",
		"host: {hosts: {TEXT: 192.0.2.1}}":                                 "",
		"host: {kernelArguments: TEXT}":                                    "",
		"host: {modules: TEXT}":                                            "",
		"host: {ntp: TEXT}":                                                "",
		"host: {proxy: {http: TEXT}}":                                      "",
		"host: {proxy: {noProxy: TEXT}}":                                   "",
		"host: {sysctls: {TEXT: 1}}":                                       "",
		"host: {timezone: TEXT}":                                           "",
		"install: {kernelArguments: TEXT}":                                 "",
		"installDisk: TEXT":                                                "",
		"kubernetes: {certSANs: TEXT}":                                     "",
		"kubernetes: {endpoint: TEXT}":                                     "",
		"kubernetes: {extraArgs: {kubelet: {TEXT: a}}}":                    "",
		"labels: {TEXT: a}":                                                "",
		"labels: {a: TEXT}":                                                "",
		"link: {bond: {members: TEXT}}":                                    "",
		"link: {interface: TEXT}":                                          "",
		"osChannel: TEXT":                                                  "",
		"osVersion: TEXT":                                                  "",
		"pools: [{name: TEXT}]":                                            "",
		"sshKeys: TEXT":                                                    "",
		"taints: TEXT":                                                     "",
	} {
		parse := func(text string) *cluster.Cluster {
			document := oneNode + strings.Replace(setting, "TEXT", strconv.Quote(text), 1)
			c, _ := cluster.Parse("cluster.yaml", []byte(document))
			return c
		}
		if parse("a\nb") != nil {
			t.Errorf("%s takes a line break", setting)
		}
		switch c := parse(awkward); {
		case (c == nil) != (want == ""):
			t.Errorf("%s: refused is %t", setting, c == nil)
		case c != nil && !strings.Contains(decode(t, compileAll(t, c, nil)["cp"]).String(), want):
			t.Errorf("%s: the config lacks %s", setting, want)
		}
	}
}
