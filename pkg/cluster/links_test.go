package cluster_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// linked returns a valid file with a worker s1, whose first link is static and on eno1. The settings are s1's.
func linked(settings string) string {
	return kubernetes + "- {name: s1, ip: 192.0.2.31/24, " + settings + "}\n" +
		"link: {interface: eno1, gateway: 192.0.2.1}\n" + resolver
}

// withLinks is linked, for the contents of s1's links.
func withLinks(links string) string { return linked("links: {" + links + "}") }

// twoLinked returns a file with two workers, which inherit the link a on eno2.
func twoLinked(first, second string) string {
	return kubernetes + "- {name: s1, groups: [g], links: {a: " + first + "}}\n" +
		"- {name: s2, groups: [g], links: {a: " + second + "}}\n" +
		"groups: {g: {links: {a: {interface: eno2}}}}\n"
}

const bonded = "link: {interface: null, bond: {members: [eno1, eno2]}}, "

func TestRefusesBadExtraLinks(t *testing.T) {
	expect(t, diag.Error, map[string]problemCase{
		"a name with a dot":    {withLinks("▸a.b: {interface: eno2}"), `"a.b" cannot name a link`},
		"a name in upper case": {withLinks("▸Ceph: {interface: eno2}"), "lower-case"},
		"an empty name":        {linked(`▸links: {"": {interface: eno2}}`), `"" cannot name a link`},
		"an inherited name, once": {
			kubernetes + "- {name: w1}\nlinks: {▸A: {interface: eno2}}", `"A" cannot name a link`,
		},
		"a long bond":      {withLinks("▸replication: {bond: {members: [eno2]}}"), "named bond-replication"},
		"a long card":      {withLinks("a: {interface: ▸enp100s0f1np1v12}"), "up to 15 characters"},
		"no card":          {withLinks("a: ▸{ip: 203.0.113.31/24}"), "nothing says which network card links.a"},
		"a bad mac, once":  {withLinks("a: {mac: ▸eno2}"), "not a MAC address"},
		"a name and a mac": {withLinks("a: {interface: eno2, mac: ▸'52:54:00:00:01:31'}"), "both a mac and eno2"},
		"a name and a bond": {
			withLinks("a: {interface: ▸eno2, bond: {members: [eno3]}}"), "both the interface eno2",
		},
		"an empty bond":       {withLinks("a: {bond: ▸{}}"), "has no members"},
		"an unknown bond":     {withLinks("a: {interface: ▸bond1, vlan: 20}"), "no link of s1 makes the bond bond1"},
		"a VLAN out of range": {withLinks("a: {vlan: ▸4095}"), "out of range"},
		"a VLAN on any card": {
			kubernetes + "- {name: w1, links: {a: {vlan: ▸20}}}", "which network card of w1 carries VLAN 20",
		},
		"a VLAN on a VLAN": {withLinks("a: {vlan: 20}, b: {interface: ▸vlan20, vlan: 30}"), "is made by links.a"},
		"a bond in a bond": {linked(bonded + "links: {a: {bond: {members: [▸bond0]}}}"), "is made by link"},

		"the card of link": {withLinks("a: {interface: ▸eno1}"), "eno1 already carries link (line 7)"},
		"the mac of link": {
			kubernetes + "- {name: w1, mac: '52:54:00:00:00:31', links: {a: {mac: ▸'52-54-00-00-00-31'}}}",
			"52:54:00:00:00:31 already carries link",
		},
		"a card twice":     {withLinks("a: {interface: eno2}, b: {interface: ▸eno2}"), "already carries links.a"},
		"a bond's member":  {linked(bonded + "links: {a: {interface: ▸eno2, vlan: 20}}"), `"interface: bond0"`},
		"a member twice":   {linked(bonded + "links: {a: {bond: {members: [eno3, ▸eno2]}}}"), "already in the bond"},
		"link as a member": {withLinks("a: {bond: {members: [▸eno1]}}"), "cannot join a bond"},
		"a VLAN twice":     {withLinks("a: {vlan: 20}, b: {interface: eno2, vlan: ▸20}"), "already makes vlan20"},
		"another node's card": {
			withLinks("a: {mac: ▸'52:54:00:aa:00:11'}"), "already used by cp1",
		},
		"a VLAN above link": {withLinks("a: {vlan: 20, mtu: ▸9000}"), "MTU 1500 of link; raise link.mtu"},
		"link above a further link": {
			head + "link: {interface: eno1, vlan: 10, mtu: ▸9000}\nlinks: {a: {interface: eno1, mtu: 4000}}\n" +
				"nodes: [{name: cp1, roles: [control-plane], ip: 192.0.2.11}]",
			"MTU 4000 of links.a",
		},

		"an address twice": {
			twoLinked("{ip: 203.0.113.31/24}", "{ip: ▸203.0.113.31/24}"), "already used by s1",
		},
		"the node's own address": {withLinks("a: {interface: eno2, ip: ▸192.0.2.31/24}"), "already used by s1"},
		"the first subnet":       {withLinks("a: {interface: eno2, ip: ▸192.0.2.130/25}"), "overlaps 192.0.2.31/24"},
		"another link's subnet": {
			withLinks("a: {vlan: 2, ip: 'fd00::1/64'}, b: {vlan: 3, ip: ▸'fd00::2'}"), "on links.a",
		},
		"the pods":            {withLinks("a: {vlan: 2, ip: ▸10.233.64.5/24}"), "overlaps network.pods"},
		"the Services":        {withLinks("a: {vlan: 2, ip: ▸10.233.0.5/24}"), "overlaps network.services"},
		"a broadcast address": {withLinks("a: {vlan: 2, ip: ▸203.0.113.255/24}"), "first or last address"},
		"a lease and no DHCP": {withLinks("a: {vlan: 2, dhcp: false, ip: ▸203.0.113.31}"), "dhcp is false"},
		"an address under skip": {
			linked("skip: [network], links: {a: {ip: ▸10.233.0.5/24}}"), "overlaps network.services",
		},
		"a pool's address": {
			kubernetes + "pools: [{name: p, links: {a: {interface: eno2, ip: ▸203.0.113.31/24}}}]", "cannot share",
		},
		"a pool's mac": {
			kubernetes + "pools: [{name: p, links: {a: {mac: ▸'52:54:00:00:01:31'}}}]", "a pool is many machines",
		},

		"a second gateway": {
			withLinks("a: {vlan: 2, ip: 203.0.113.31/24, gateway: ▸203.0.113.1}"), "beside that of link",
		},
		"a gateway beside DHCP": {
			twoLinked("{ip: 203.0.113.31/24, gateway: ▸203.0.113.1}", "null"), "the one that DHCP gives link",
		},
		"a gateway with no address": {
			linked("link: {gateway: null}, links: {a: {vlan: 2, gateway: ▸203.0.113.1}}"), "needs a static address",
		},
		"a default route": {withLinks("a: {vlan: 2, routes: [{to: ▸0.0.0.0/0}]}"), "set links.a.gateway"},
		"a route with no address": {
			withLinks("a: {vlan: 2, ip: 203.0.113.31/24, routes: [{to: ▸'fd00::/64'}]}"), "no address from which",
		},
		"a route into the first subnet": {
			withLinks("a: {vlan: 2, routes: [{to: ▸192.0.2.0/28}]}"), "lies in the subnet of link",
		},
		"a route twice": {
			withLinks("a: {vlan: 2, routes: [{to: 10.1.0.0/16}]}, b: {vlan: 3, routes: [{to: ▸10.1.0.0/16}]}"),
			"links.a has a route to 10.1.0.0/16 too",
		},
		"a router on the first link": {
			withLinks("a: {vlan: 2, ip: 203.0.113.31/24, routes: [{to: 10.1.0.0/16, via: ▸192.0.2.1}]}"),
			"outside 203.0.113.0/24",
		},
	})
}

func TestWarnsOfExtraLinks(t *testing.T) {
	const otherRack = "- {name: w1, ip: 198.51.100.21}\n"
	withRack := func(file string) string { return strings.Replace(file, "nodes:\n", "nodes:\n"+otherRack, 1) }
	expect(t, diag.Warning, map[string]problemCase{
		"two MTUs in a subnet": {
			twoLinked("{ip: 203.0.113.31/24, mtu: ▸9000}", "{ip: 203.0.113.32/24}"),
			"s2 has MTU 1500 and s1 has 9000",
		},
		"a forgotten address": {
			strings.Replace(twoLinked("{ip: 203.0.113.31/24}", "{}"), "s2", "▸s2", 1), "add links.a.ip",
		},
		"a subnet that holds a node": {
			withRack(withLinks("a: {vlan: 2, ip: ▸198.51.100.31/24}")), "holds 198.51.100.21, the ip of w1",
		},
		"a route that holds a node": {
			withRack(withLinks("a: {vlan: 2, routes: [{to: ▸198.51.0.0/16}]}")), "holds 198.51.100.21, the ip of w1",
		},
		"a pattern that fits both links": {
			linked("flannel: {interfaceRegex: ▸^eno}, links: {a: {interface: eno2}}"), "also matches links.a",
		},
	})
}

func parseLinks(t *testing.T, file string) *cluster.Cluster {
	t.Helper()
	c, problems := cluster.Parse(filepath.Join(t.TempDir(), "cluster.yaml"), []byte(file))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return c
}

func TestAcceptsExtraLinks(t *testing.T) {
	for name, file := range map[string]string{
		"jumbo frames on one VLAN": linked("link: {vlan: 10}, links: {a: {vlan: 20, mtu: 9000}}"),
		"untagged beside a VLAN":   linked("link: {vlan: 10}, links: {a: {interface: eno1}}"),
		"a later link's bond":      withLinks("a: {interface: bond-b, vlan: 20}, b: {bond: {members: [eno2, eno3]}}"),
		"a card that also boots":   linked("mac: '52:54:00:00:01:31', links: {a: {mac: '52:54:00:00:01:31'}}"),
		"a route around link":      withLinks("a: {vlan: 2, routes: [{to: 192.0.0.0/16}]}"),
		"DHCP on purpose":          twoLinked("{ip: 203.0.113.31/24}", "{dhcp: true}"),
		"no card under skip":       linked("skip: [network], links: {a: {ip: 203.0.113.31/24}}"),
		"a pool":                   kubernetes + "pools: [{name: p, links: {a: {interface: eno2, vlan: 20}}}]",
		"a public link": linked(
			"link: {gateway: null}, links: {a: {interface: eno2, ip: 203.0.113.31/24, gateway: 203.0.113.1}}"),
	} {
		t.Run(name, func(t *testing.T) { parseLinks(t, file) })
	}
}

func TestExtraLinksAreInheritedByKey(t *testing.T) {
	c := parseLinks(t, kubernetes+`- name: s1
  groups: [g]
  links: {ceph: {ip: 203.0.113.31/24}, gone: null}
link: {bond: {members: [eno1, eno2]}, vlan: 10}
links: {ceph: {vlan: 20}, gone: {vlan: 30}, raw: {interface: eno5, dhcp: false}}
groups:
  g: {links: {ceph: {mtu: 9000}, san: {bond: {members: [eno3, 52-54-00-00-00-AA]}}}}
silence: [link-without-address]`)
	var got strings.Builder
	for _, link := range c.Node("s1").ExtraConnections() {
		fmt.Fprintln(&got, link, link.On, link.Device(), link.MTU, link.DHCP, link.Subnets(), link.MACs())
	}
	const want = `links.ceph bond0 vlan20 9000 false [203.0.113.0/24] []
links.raw eno5 eno5 0 false [] []
links.san bond-san bond-san 0 true [] [52:54:00:00:00:aa]
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
