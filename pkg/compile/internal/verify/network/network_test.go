package network_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

// Parts of cluster files. Each has one node, so that a message that names the node comes once.
const (
	flatcar = verifytest.Flatcar
	fcos    = verifytest.FCOS

	nameservers = "dns: {nameservers: [192.0.2.53]}\n"
	node        = "nodes: [{name: a, roles: [control-plane], mac: '52:54:00:00:00:11', "
	dhcp        = node + "ip: 192.0.2.11}]\n"
	byMAC       = nameservers + node + "ip: 192.0.2.11/24}]\n"
	static      = "link: {interface: eth0}\n" + byMAC
	bonded      = "link: {bond: {mode: 802.3ad, members: [eno1, eno2]}}\n" + dhcp
	withIPv6    = node + "ip: [192.0.2.11, '2001:db8::11']}]\n"
	dualStack   = "network: {podsV6: 'fd00:1::/56'}\n" + withIPv6
)

type rows = map[string]verifytest.Row

func row(cluster, snippet, want string) verifytest.Row {
	return verifytest.Row{Cluster: cluster, Snippet: snippet, Want: want}
}

func passes(cluster, snippet string) verifytest.Row { return row(cluster, snippet, "") }

// file returns a snippet with one file. A mark in the text goes in front of it, since it is written on one line.
func file(path, text string, keys ...string) string {
	var mark string
	if strings.Contains(text, "▸") {
		mark = "▸"
	}
	contents := fmt.Sprintf("contents: {inline: %s%q}", mark, strings.ReplaceAll(text, "▸", ""))
	return verifytest.File(path, strings.Join(append(keys, contents), "\n      "))
}

// both joins two results of file.
func both(first, second string) string {
	return first + strings.TrimPrefix(second, "storage:\n  files:\n")
}

func link(path, target string) string {
	return "storage: {links: [{path: " + path + ", target: " + target + "}]}\n"
}

func expectInClusterFile(t *testing.T, severity diag.Severity, cluster, want string) {
	t.Helper()
	verifytest.Expect(t, rulecase.Files{rulecase.ClusterFile: cluster}, severity, want)
}

func TestADaemonThatDoesNotRun(t *testing.T) {
	const ownService = "    - {name: links.service, contents: \"[Service]\\nExecStart=/usr/bin/true\\n\"}\n"
	verifytest.ExpectRows(t, diag.Error, rows{
		"masked by a link": row(flatcar, link("/etc/systemd/system/systemd-networkd.service", "▸/dev/null"), "masked"),
	})
	verifytest.ExpectRows(t, diag.Warning, rows{
		"a service may take its place": row(fcos,
			verifytest.Unit("NetworkManager.service", "mask: ▸true")+ownService, "network-daemon-off"),
		"netplan": row(flatcar, file("▸/etc/netplan/50-site.yaml", "network: {}"), "is for netplan"),
		"netdev":  row(fcos, file("▸"+networkd+"br.netdev", "[NetDev]\nName=br0"), "network-other-daemon"),
	})
	verifytest.PassRows(t, rows{
		"wanted from /usr":       passes(flatcar, verifytest.Unit("systemd-networkd.service", "enabled: false")),
		"the wait starts it":     passes(fcos, verifytest.Unit("NetworkManager.service", "enabled: false")),
		"only the wait":          passes(fcos, verifytest.Unit("NetworkManager-wait-online.service", "mask: true")),
		"udev reads a link file": passes(fcos, file(networkd+"25-a.link", "[Match]\nPath=a\n[Link]\nName=a")),
		"a snippet for both systems": passes(fcos,
			both(file(networkd+"20-a.network", eth1), file(keyfiles+"a.nmconnection", profile, private))),
	})
}

func TestNames(t *testing.T) {
	const (
		api      = "192.0.2.11 control-plane.demo.internal\n"
		endpoint = "kubernetes: {endpoint: api.example:6443}\n"
		onHost   = "dns: {clusterOnHost: true}\n"
		pool     = "butane: []\n" + dhcp + "pools: [{name: spot, butane: [site.bu], maxNodes: "
	)
	verifytest.ExpectRows(t, diag.Warning, rows{
		"hosts as a link":      row(flatcar, link("▸/etc/hosts", "/opt/hosts"), "hosts-replaced"),
		"a name in a comment":  row(fcos, file("▸/etc/hosts", "# "+api), "hosts-replaced"),
		"a name of host.hosts": row(endpoint+"host: {hosts: {nas: 192.0.2.9}}\n", file("▸/etc/hosts", api), "name nas"),
		"the cluster's names":  row(onHost, file("▸/etc/resolv.conf", "nameserver 192.0.2.53"), "dns.clusterOnHost"),
		"a local cache":        row(static, file("▸/etc/resolv.conf", "nameserver 127.0.0.1"), "resolver-loop"),
	})
	verifytest.PassRows(t, rows{
		"hosts that keep the name": passes(flatcar, file("/etc/hosts", strings.ToUpper(api))),
		"hosts that are not ours":  passes(endpoint, file("/etc/hosts", "192.0.2.9 nas")),
		"only the mode of hosts":   passes(flatcar, verifytest.File("/etc/hosts", "mode: 0444")),
		"a node's host name":       passes(flatcar, file("/etc/hostname", "a.example")),
		"a pool of one":            passes(pool+"1}]\n", file("/etc/hostname", "spot")),
		"a resolver with ours":     passes(static, file("/etc/resolv.conf", "nameserver 192.0.2.53\noptions rotate")),
		"a resolver that pods skip": passes(flatcar,
			link("/etc/resolv.conf", "/run/systemd/resolve/stub-resolv.conf")),
	})
}
