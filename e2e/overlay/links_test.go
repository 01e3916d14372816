package overlay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// The link twin names the card that the node's mac picks, which no build can know.
// The pool plain is the control: it has a card on the second network, and no links.
const furtherLinks = `
dns: {nameservers: null}
nodes:
  - name: static
    roles: [etcd, worker]
    ip: 192.0.2.11/24
    mac: "52:54:00:00:00:11"
    links:
      san:
        mac: "52:54:00:00:01:11"
        ip: [203.0.113.11/24, "2001:db8:113::11/64"]
        mtu: 9000
        routes: [{to: 198.51.100.0/24, via: 203.0.113.1}]
      raw: {interface: eth2, dhcp: false}
      twin: {interface: eth0, ip: 198.18.0.11/24}
pools:
  - {name: leased, links: {san: {interface: eth1, dhcp: true}}}
  - {name: plain}`

// greedyDHCP has the second network offer all that a further link must not take.
var greedyDHCP = []string{
	"--dhcp-range=set:san,203.0.113.100,203.0.113.199,255.255.255.0",
	"--dhcp-host=52:54:00:00:01:21,203.0.113.21",
	"--dhcp-option=tag:san,option:router," + lab.SegmentHost,
	"--dhcp-option=tag:san,option:classless-static-route,0.0.0.0/0," + lab.SegmentHost,
	"--dhcp-option=tag:san,option:dns-server,203.0.113.53",
	"--dhcp-option=tag:san,option:domain-name,intruder.example",
	"--dhcp-option-force=tag:san,12,intruder",
	"--dhcp-range=2001:db8:113::,ra-only",
	"--dhcp-option=option6:dns-server,[2001:db8:113::53]",
}

// taken lists what a machine has taken from greedyDHCP.
// The stand-in has no polkit, so systemd-networkd is refused a host name, and its attempt is what counts.
const taken = `
	[[ -z $(ip -4 route show default dev eth1) ]] || echo route
	[[ -z $(ip -6 route show default dev eth1) ]] || echo route6
	! grep -q 203.0.113.53 /run/systemd/resolve/resolv.conf || echo resolver
	! grep -q 2001:db8:113::53 /run/systemd/resolve/resolv.conf || echo resolver6
	! grep -q intruder.example /run/systemd/resolve/resolv.conf || echo domain
	if [[ $(uname -n) == intruder* || $(journalctl --unit systemd-networkd) == *'Could not set hostname'* ]]; then
		echo name
	fi`

// seenAs prints the address from which a machine reaches a server of the service host.
func seenAs(host string) string {
	return fmt.Sprintf("curl --silent --show-error --max-time 2 http://%s:8113", host)
}

func TestFurtherLinks(t *testing.T) {
	t.Parallel()
	onShapes(t, []standin.Shape{standin.Flatcar, standin.FCOS}, testFurtherLinks)
}

func testFurtherLinks(t *testing.T, shape standin.Shape) {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	network.AddSegment(t, "52:54:00:00:01:11", "52:54:00:00:02:11", "52:54:00:00:01:21", "52:54:00:00:01:31")
	network.Serve(t, ":8113", nil, lab.ClientAddress)
	firstDHCP := lab.DHCP(map[string]string{"52:54:00:00:00:21": "192.0.2.21"})
	dnsmasq := network.ServeDNS(t, firstDHCP...)

	machines := newMachines(t, network, withCards(newCluster(t, shape, furtherLinks).Build(t),
		"52:54:00:00:00:11 52:54:00:00:01:11 52:54:00:00:02:11",
		"52:54:00:00:00:21 52:54:00:00:01:21",
		"52:54:00:00:00:31 52:54:00:00:01:31",
	))
	static, leased, plain := machines[0], machines[1], machines[2]

	// Neither a cut cable nor a missing DHCP server may hold up a boot.
	network.SetCables(t, false)
	static.power.PowerOn(t)
	static.awaitOverlay(t)
	static.expectHealthy(t)
	static.Run(t, "ip link show eth1 | grep NO-CARRIER")
	network.SetCables(t, true)
	leased.power.PowerOn(t)
	leased.awaitOverlay(t)
	leased.expectHealthy(t)
	leased.Expect(t, "ip -brief address show eth1 scope global | grep / || true", "")

	dnsmasq.Stop()
	network.ServeDNS(t, append(firstDHCP, greedyDHCP...)...)
	plain.power.PowerOn(t)

	t.Run("a static link carries traffic", func(t *testing.T) {
		static.Await(t, patience, seenAs(lab.SegmentHost)+" | grep -x 203.0.113.11")
		static.Await(t, patience, seenAs("["+lab.SegmentHostV6+"]")+" | grep -x 2001:db8:113::11")
		static.Expect(t, seenAs(lab.Remote), "203.0.113.11")
		static.Run(t, "ping -c 1 -w 5 -M do -s 8972 "+lab.SegmentHost)
	})
	t.Run("so does one from DHCP", func(t *testing.T) {
		leased.Await(t, patience, seenAs(lab.SegmentHost)+" | grep -x 203.0.113.21")
		leased.Await(t, patience, seenAs("["+lab.SegmentHostV6+"]")+" | grep ^2001:db8:113:")
		leased.Run(t, "ping -c 1 -w 5 203.0.113.11")
	})
	t.Run("the second network gives nothing but addresses", func(t *testing.T) {
		static.Expect(t, taken, "")
		leased.Expect(t, taken, "")
		leased.Expect(t, seenAs(lab.Remote), "192.0.2.21")
		leased.Expect(t, "getent ahostsv4 outside.example | awk 'NR == 1 { print $1 }'", lab.Services)
	})
	t.Run("a machine without links takes it all", func(t *testing.T) {
		lab.Eventually(t, patience, func() error {
			got := strings.Join(strings.Fields(plain.Run(t, taken)), " ")
			if got != "route route6 resolver resolver6 domain name" {
				return fmt.Errorf("it has taken only: %s", got)
			}
			return nil
		})
	})
	t.Run("a link with no address is up", func(t *testing.T) {
		static.Expect(t, "ip -json address show eth2 | jq -c '.[0] | [.operstate, .addr_info]'", `["UP",[]]`)
	})
	t.Run("the first link keeps its card", func(t *testing.T) {
		static.Expect(t, "ip -4 -json address show eth0 | jq -r '.[0].addr_info[].local'", "192.0.2.11")
	})
	t.Run("flannel and etcd stay on the first link", func(t *testing.T) {
		// Now both links have addresses when flanneld chooses.
		leased.power.Reboot(t)
		leased.awaitOverlay(t)
		leased.Await(t, patience, seenAs(lab.SegmentHost)+" | grep -x 203.0.113.21")
		leased.Expect(t, taken, "")
		const underlay = `ip -details -json link show flannel.1 | jq -r '.[0].linkinfo.info_data | .link, .local'`
		static.Expect(t, underlay, "eth0\n192.0.2.11")
		leased.Expect(t, underlay, "eth0\n192.0.2.21")
		static.Expect(t, `ss -Hltn '( sport = 2379 or sport = 2380 )' | awk '!/127.0.0.1/ { print $4 }' | sort`,
			"192.0.2.11:2379\n192.0.2.11:2380")
	})
}

// withCards gives each node its cards, as a list of MAC addresses with spaces between them.
func withCards(nodes []parbake.Node, cards ...string) []parbake.Node {
	for i := range nodes {
		nodes[i].MACs = strings.Fields(cards[i])
	}
	return nodes
}
