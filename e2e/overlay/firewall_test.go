package overlay_test

import (
	"fmt"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// guardedPair has one node of each shape. The second gets its address from DHCP, and has no IPv6 address of its own.
const guardedPair = `
link: {gateway: [192.0.2.1, "2001:db8::1"]}
host:
  firewall:
    trusted: [192.0.2.1, "2001:db8::1"]
    nodeNetworks: [192.0.2.0/24]
    allow:
      - 80
      - 7000-7010/udp
      - {ports: [9100, vrrp, 9/sctp], from: nodes}
      - {ports: 8443, from: [198.51.100.0/24, 198.51.100.2, trusted]}
nodes:
  - {name: first, roles: [etcd, worker], ip: [192.0.2.11/24, "2001:db8::11/64"], mac: "52:54:00:00:00:11"}
  - {name: second, os: fcos}`

const (
	operator, operatorV6 = lab.Gateway, "2001:db8::1"
	neighbour            = lab.Nameserver
	outsider, outsiderV6 = lab.Remote, "2001:db8:ffff::2"
)

// A guarded is the machines of guardedPair, with a container on each.
type guarded struct {
	network       *lab.Network
	first, second machine
	a, b          container
}

func bootGuarded(t *testing.T, overrides ...string) *guarded {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	network.Run(t, "ip", "address", "add", outsiderV6, "dev", "lo")
	nodes := newCluster(t, standin.Flatcar, append([]string{guardedPair}, overrides...)...).Build(t)
	nodes[1].MACs, nodes[1].IP = []string{"52:54:00:00:00:12"}, "192.0.2.12"
	network.ServeDNS(t, lab.DHCP(parbake.Leases(nodes))...)
	machines := boot(t, network, nodes)
	g := &guarded{network: network, first: machines[0], second: machines[1]}
	g.a, g.b = g.first.startContainer(t), g.second.startContainer(t)
	return g
}

func TestFirewall(t *testing.T) {
	t.Parallel()
	g := bootGuarded(t)
	g.a.expectReaches(t, g.b, vxlanMTU)
	g.b.expectReaches(t, g.a, vxlanMTU)
	t.Run("the rules are there before the network", g.order)
	t.Run("each caller reaches its ports and no others", g.callers)
	t.Run("containers", g.containers)
	t.Run("a reload or a restart disturbs nothing", g.reload)
	t.Run("without rules the machine boots and the cluster waits", g.brokenRules)
}

func (g *guarded) order(t *testing.T) {
	for daemon, m := range map[string]machine{"systemd-networkd": g.first, "NetworkManager": g.second} {
		m.expectHealthy(t)
		m.Run(t, fmt.Sprintf("((0 < %[1]s && %[1]s < %[2]s))",
			m.property(t, "parbake-firewall", "ActiveEnterTimestampMonotonic"),
			m.property(t, daemon, "InactiveExitTimestampMonotonic")))
	}
}

func (g *guarded) callers(t *testing.T) {
	const first, firstV6 = "192.0.2.11", "[2001:db8::11]"
	g.first.Run(t, `docker run --detach --stop-signal KILL --publish 80:8000 --publish 8080:80 busybox sh -c '
		echo published >/index.html; httpd -p 80; exec httpd -f -p 8000'`)
	if page := g.network.Page(t, patience, outsider, "http://"+first); page != "published" {
		t.Errorf("the allowed port answered %q", page)
	}
	g.second.Run(t, `ping -c 1 -w 5 `+first+`
		ip address add 2001:db8::12/64 dev eth0 nodad
		ping -c 1 -w 5 2001:db8::11`)
	g.network.ExpectAnswered(t,
		lab.Dial{From: operator, To: first + ":22"},
		lab.Dial{From: operator, To: first + ":8443"},
		lab.Dial{From: operatorV6, To: firstV6 + ":22"},
		lab.Dial{From: neighbour, To: first + ":2379"},
		lab.Dial{From: neighbour, To: first + ":9100"},
		lab.Dial{From: outsider, To: first + ":8443"},
		lab.Dial{From: outsiderV6, To: firstV6 + ":80"},
	)
	closed := []lab.Dial{
		{From: operator, To: first + ":8080"},
		{From: neighbour, To: first + ":22"},
		{From: neighbour, To: first + ":2380"},
		{From: neighbour, To: first + ":8443"},
		{From: outsider, To: first + ":22"},
		{From: outsider, To: first + ":2379"},
		{From: outsider, To: first + ":7000"},
		{From: outsider, To: first + ":8080"},
		{From: outsider, To: first + ":9100"},
		{From: outsider, To: g.second.ip + ":22"},
		{From: outsiderV6, To: firstV6 + ":22"},
		{From: outsiderV6, To: firstV6 + ":8080"},
	}
	g.network.ExpectDropped(t, closed...)
	for _, m := range []machine{g.first, g.second} {
		m.Run(t, "nft delete table inet parbake-firewall")
		defer m.Run(t, "systemctl reload parbake-firewall")
	}
	g.network.ExpectAnswered(t, closed...)
}

// dial prints curl's exit status, which is 7 for a refused connection and 28 for a dropped one.
func (c container) dial(address string) string {
	return fmt.Sprintf(`nsenter --net --target "$(docker inspect --format '{{.State.Pid}}' %s)" \
		curl --silent --output /dev/null --connect-timeout 1 %s || echo $?`, c.id, address)
}

func (g *guarded) containers(t *testing.T) {
	for _, node := range []machine{g.first, g.second} {
		g.first.Expect(t, g.a.dial(node.ip+":9100"), "7")
		g.first.Expect(t, g.a.dial(node.ip+":9101"), "28")
	}
	g.first.Expect(t, g.a.dial(lab.Remote+":9101"), "7")
	// A network of the user's own is outside the pod network.
	g.second.Run(t, `docker network create own
		docker run --rm --network own busybox timeout 10 wget -qO- http://`+g.first.ip)
}

func (g *guarded) reload(t *testing.T) {
	m := g.first
	const state = `systemctl show --property MainPID etcd flanneld docker
		nft list tables | sort
		nft --stateless list table inet parbake-firewall`
	before := m.Run(t, state)
	m.Run(t, "systemctl reload parbake-firewall; systemctl restart parbake-firewall")
	m.Expect(t, state, before)

	m.Run(t, "echo nonsense >>/etc/parbake/firewall.nft; ! systemctl reload parbake-firewall")
	m.Expect(t, state, before)
}

// brokenRules starts with the file that reload has spoiled.
func (g *guarded) brokenRules(t *testing.T) {
	m := g.first
	m.power.PowerOff(t)
	m.power.PowerOn(t)
	m.Await(t, patience, "journalctl --boot --unit parbake-download | grep 'stays off this node'")
	g.network.ExpectAnswered(t, lab.Dial{From: operator, To: m.ip + ":22"})
	m.Await(t, patience, "systemctl is-active sshd.socket || systemctl is-active sshd.service")
	m.Expect(t, "pgrep -l -x 'etcd|flanneld|dockerd|socat' || true", "")

	m.Run(t, "sed -i /nonsense/d /etc/parbake/firewall.nft")
	m.awaitOverlay(t)
	g.network.ExpectDropped(t, lab.Dial{From: outsider, To: m.ip + ":2379"})
}
