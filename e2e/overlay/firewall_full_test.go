//go:build full

package overlay_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestFirewallWithoutATunnel(t *testing.T) {
	for backend, mtu := range map[string]int{"backend: host-gw": 1500, "directRouting: true": vxlanMTU} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			g := bootGuarded(t, "flannel: {"+backend+"}")
			g.a.expectReaches(t, g.b, mtu)
			g.b.expectReaches(t, g.a, mtu)
		})
	}
}

// The VMs' kernel also loads nftables as modules, as the real systems do.
func TestFirewallOverWireGuard(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	const settings = "{flannel: {backend: wireguard}, host: {firewall: {trusted: 192.0.2.1}}}"
	hosts := bootVMs(t, network, newCluster(t, standin.Flatcar, twoNodes, settings).Build(t), lab.VMSpec{})
	const mtu = 1420
	hosts[0].startContainer(t).expectReaches(t, hosts[1].startContainer(t), mtu)
	network.ExpectAnswered(t, lab.Dial{From: operator, To: hosts[0].ip + ":2379"})
	network.ExpectDropped(t, lab.Dial{From: outsider, To: hosts[0].ip + ":2379"})
}

// A prepared node with no network plugin. The test plays the plugin, and makes a pod's link by hand.
func TestFirewallWithFurtherLinksAndAnotherPlugin(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	const storageCard = "52:54:00:00:01:11"
	network.AddSegment(t, storageCard)
	nodes := newCluster(t, standin.FCOS, `
flannel: {mode: none}
kubernetes: {bootstrap: none, proxyMode: ipvs}
host:
  firewall:
    trusted: 192.0.2.1
    openInterfaces: ["veth-vm*"]
    allow: [80, {ports: all, link: storage}, {ports: [179, ipip], from: nodes}]
nodes:
  - name: only
    ip: 192.0.2.11/24
    mac: "52:54:00:00:00:11"
    links: {storage: {mac: "`+storageCard+`", ip: 203.0.113.11/24}}`).Build(t)
	nodes[0].MACs = []string{"52:54:00:00:00:11", storageCard}
	m := newMachines(t, network, nodes)[0]
	m.power.PowerOn(t)
	m.Await(t, patience, "systemctl is-active parbake-download; ip address | grep 203.0.113.11")

	network.ExpectAnswered(t,
		lab.Dial{From: lab.SegmentHost, To: "203.0.113.11:6800"},
		lab.Dial{From: neighbour, To: "192.0.2.11:179"})
	// The open link's address is closed to what comes over the first.
	network.Run(t, "ip", "route", "add", "203.0.113.11", "via", m.ip)
	network.ExpectDropped(t, lab.Dial{From: outsider, To: "203.0.113.11:6800"})

	// NetworkManager leaves links alone whose names start with veth.
	m.Run(t, `
		plug() {
			ip netns add $1
			ip link add $1 up type veth peer eth0 netns $1
			ip address add $2.1/24 dev $1
			ip -n $1 address add $2.2/24 dev eth0
			ip -n $1 link set eth0 up
			ip -n $1 route add default via $2.1
		}
		plug veth-pod 10.233.64
		plug veth-other 172.30.0
		plug veth-vm0 172.31.0`)
	network.Run(t, "ip", "route", "add", "10.233.64.0/18", "via", m.ip)
	network.Run(t, "ip", "route", "add", "172.30.0.0/15", "via", m.ip)
	const refused, dropped = "7", "28"
	for _, c := range []struct{ from, to, want string }{
		{"veth-pod", lab.Remote + ":81", refused},
		{"veth-pod", m.ip + ":10250", refused},
		{"veth-pod", m.ip + ":81", dropped},
		{"veth-other", lab.Remote + ":81", dropped},
		{"veth-vm0", lab.Remote + ":81", refused},
		{"veth-vm0", m.ip + ":81", refused},
	} {
		m.Expect(t, "ip netns exec "+c.from+" curl --silent --connect-timeout 1 "+c.to+" || echo $?", c.want)
	}
	network.ExpectAnswered(t, lab.Dial{From: neighbour, To: "10.233.64.2:81"})
	routed := []lab.Dial{{From: outsider, To: "10.233.64.2:80"}, {From: outsider, To: "172.30.0.2:80"}}
	network.ExpectDropped(t, routed...)

	// The system's own unit flushes every table, and the rules come back.
	for _, verb := range []string{"restart", "reload"} {
		m.Run(t, "systemctl "+verb+" nftables.service")
		m.Await(t, patience, "nft list table inet parbake-firewall")
	}
	m.Run(t, "nft delete table inet parbake-firewall")
	network.ExpectAnswered(t, routed...)
}
