package network_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestFurtherLinks(t *testing.T) {
	const (
		card    = "links: {san: {interface: eth1}}\n"
		stacked = "links: {san: {bond: {members: [eth1, eth2]}, vlan: 20}}\n"
		anyCard = "nodes: [{name: a, roles: [control-plane], ip: 192.0.2.11}]\n"
		onEth1  = "[connection]\ntype=ethernet\ninterface-name=eth1\n"
	)
	verifytest.ExpectRows(t, diag.Warning, rows{
		"a file that sorts first": row(card, file("▸"+networkd+"10-san.network", "[Match]\nName=eth1"),
			"a drop-in in /etc/systemd/network/11-parbake-link-san.network.d/"),
		"a file that sorts later": row(card, file("▸"+networkd+"20-san.network", "[Match]\nName=eth1"),
			"parbake's file matches first"),
		"every bond": row(stacked, file("▸"+networkd+"05-a.network", "[Match]\nKind=bond"), "matches bond-san"),
		"every VLAN": row(stacked, file("▸"+networkd+"05-a.network", "[Match]\nType=vlan"), "matches vlan20"),
		"a keyfile": row(fcos+card, file("▸"+keyfiles+"a.nmconnection", onEth1, private),
			"picks yours, and the link loses its settings from the cluster file; move your settings to links"),
		"DHCP off, with only a further link": row(fcos+card+anyCard,
			file("/etc/NetworkManager/conf.d/a.conf", "[main]\n▸no-auto-default=*"), "turns off DHCP"),
	})
	verifytest.PassRows(t, rows{
		"a drop-in":    passes(card, file(networkd+"11-parbake-link-san.network.d/a.conf", "[Link]\nARP=no")),
		"another card": passes(card, file(networkd+"10-a.network", "[Match]\nName=eth3")),
		"a spare keyfile": passes(fcos+card,
			file(keyfiles+"a.nmconnection", onEth1+"autoconnect-priority=-2", private)),
	})
	expectInClusterFile(t, diag.Warning,
		"links: {san: {interface: eth1, ip: 'fd00::11/64'}}\nhost: {kernelArguments: [▸ipv6.disable=1]}\n"+anyCard,
		"cannot have its address fd00::11")
}
