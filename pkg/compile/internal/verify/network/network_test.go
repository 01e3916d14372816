package network_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesWhatCutsContainersOff(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"forwarding off": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/sysctl.d/99-x.conf", "contents: ▸{inline: 'net.ipv4.ip_forward = 0'}"),
			Want:    "unless it is 1",
		},
		"wide network match": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/systemd/network/00-all.network", `contents: {inline: "[Match]\nName=*\n"}`),
			Want:    "also selects flannel.1",
		},
	})
}

func TestWarnsOfADownloadBeforeTheNetworkExists(t *testing.T) {
	static := strings.Replace(verifytest.FlatcarDocker, "{name: b}",
		"{name: b, ip: 192.0.2.12/24, link: {interface: eth0}}", 1)
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"static": {
			Cluster: static + "dns: {nameservers: 192.0.2.53}\n",
			Snippet: verifytest.File("/etc/x", "contents: {source: ▸'http://192.0.2.1/x'}"),
			Want:    "before the node's static address exists",
		},
	})
}
