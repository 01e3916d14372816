package butane_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesWhatButaneOnlyWarnsOf(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"misspelt key": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.Unit("x.service", "▸content: x"),
			Want:    `unknown key "content"; did you mean "contents"?`,
		},
		"decimal mode": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/x", "mode: ▸644"),
			Want:    "mode 644 is decimal (octal 1204); write 0644",
		},
		"no [Install]": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.Unit("x.service",
				`enabled: true`+"\n"+`      contents: ▸"[Service]\nExecStart=/bin/true"`),
			Want: "install section",
		},
		"missing local": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/x", "contents: {local: ▸absent}"),
			Want:    "relative to the cluster file",
		},
		"wrong type": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "storage:\n▸  files: 3\n",
			Want:    "cannot unmarshal",
		},
		"other variant": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "variant: ▸fcos\nversion: 1.5.0\n",
			Want:    "merged into a Flatcar node",
		},
		"duplicate key": {
			Cluster: verifytest.FCOSDocker,
			Snippet: "storage: {}\n▸storage: {}\n",
			Want:    "duplicate key",
		},
		"Ignition JSON": {
			Cluster: verifytest.FCOSDocker,
			Snippet: `{"ignition": {▸"version": "3.4.0"}}`,
			Want:    "not Butane",
		},
		"replace": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "ignition: {config: {▸replace: {source: 'http://192.0.2.1/x'}}}",
			Want:    "replace the node's whole config",
		},
	})
}

func TestTakesAProxyThatSpeaksPlainHTTP(t *testing.T) {
	verifytest.PassRows(t, map[string]verifytest.Row{
		"https_proxy": {Snippet: "ignition: {proxy: {https_proxy: 'http://192.0.2.2:3128'}}"},
	})
}
