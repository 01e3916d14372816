package cluster_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// racked ends in its list of nodes, whose control plane has a subnet.
const racked = head + resolver + "link: {interface: eth0}\n" +
	"nodes:\n- {name: cp1, roles: [control-plane], ip: 192.0.2.11/24}\n"

func firewall(keys string) string { return "host: {firewall: {" + keys + "}}\n" }

func trusting(keys string) string { return firewall("trusted: 198.51.100.7, " + keys) }

func TestRefusesBadFirewallValues(t *testing.T) {
	cases := map[string]problemCase{}
	for keys, want := range map[string]string{
		"trusted: [▸office]":                          "not an address or a network",
		"trusted: [▸198.51.100.7/24]":                 "write 198.51.100.7 for the one address, or 198.51.100.0/24",
		"trusted: [▸127.0.0.1]":                       "no other machine connects from",
		"trusted: [▸0.0.0.0]":                         "no other machine connects from",
		"allow: [22, ▸0]":                             "not a port from 1 to 65535",
		"allow: [22, ▸65536]":                         "not a port from 1 to 65535",
		"allow: [▸ssh]":                               "write it like 443",
		"allow: [22, ▸90-80]":                         "rising range",
		"allow: [22, ▸53/dns]":                        "write tcp, udp or sctp",
		"allow: [22, ▸all]":                           "opens every port to everyone",
		"allow: [22, ▸{from: nodes}]":                 "opens nothing",
		"allow: [{▸port: 22}]":                        `did you mean "ports"?`,
		"allow: [22, {ports: 1, from: ▸[]}]":          "names no caller",
		"allow: {ports: 22, from: ▸null}":             "names no caller",
		"allow: [22, {ports: 1, link: ▸''}]":          "names no link",
		"allow: [22, {ports: 1, from: ▸pods}]":        "write nodes, trusted, an address",
		"allow: [22, {ports: 1, from: ▸trusted}]":     "no network is trusted",
		"allow: [22, {ports: 1, link: ▸storage}]":     "define it in links",
		`allow: 22, openInterfaces: [▸'a" accept #']`: "not an interface",
		"allow: 22, openInterfaces: [▸'*']":           "not an interface",
	} {
		cases[keys] = problemCase{file: racked + firewall(keys), want: want}
	}
	cases["a misspelled link"] = problemCase{
		file: racked + "links: {storage: {interface: eth1}}\n" + trusting("allow: {ports: all, link: ▸storag}"),
		want: `did you mean "storage"?`,
	}
	cases["a link that looks like Docker's"] = problemCase{
		file: docker + "link: {interface: ▸br-ex}\n" + trusting(""),
		want: "for a network of Docker's",
	}
	expect(t, diag.Error, cases)
}

func TestRefusesAFirewallThatShutsOutSSH(t *testing.T) {
	const want = `shuts everyone out of SSH`
	expect(t, diag.Error, map[string]problemCase{
		"empty":           {file: racked + "host: {firewall: ▸{}}", want: want},
		"other ports":     {file: racked + "host: {firewall: ▸{allow: [80, 22/udp]}}", want: want},
		"only from nodes": {file: racked + "host: {firewall: ▸{allow: {ports: 22, from: nodes}}}", want: want},
		"other family":    {file: racked + firewall("trusted: ▸['2001:db8::/64']"), want: want},
		"only a storage link": {
			file: racked + "links: {s: {interface: eth1}}\nhost: {firewall: ▸{allow: {ports: all, link: s}}}",
			want: want,
		},
		"a node empties the list": {
			file: racked + "- {name: w1, ip: 192.0.2.21, host: {firewall: {trusted: ▸[]}}}\n" + trusting(""),
			want: want + " on w1",
		},
	})
}

func TestRefusesAFleetThatItsFirewallsWouldSplit(t *testing.T) {
	const dualStack = "network: {nodePrefixV6: 120}\n"
	expect(t, diag.Error, map[string]problemCase{
		"another rack": {
			file: racked + "- {name: w1, ip: ▸203.0.113.21/24}\n" + trusting(""),
			want: "the firewall of cp1 would drop what w1 sends from 203.0.113.21; add 203.0.113.0/24 to host.firewall",
		},
		"a rack that only the control plane admits": {
			file: racked + "- {name: w1, ip: ▸203.0.113.21/24}\n- {name: w2, ip: 192.0.2.22/24, " +
				"host: {firewall: {nodeNetworks: []}}}\n" + trusting("nodeNetworks: 203.0.113.0/24"),
			want: "the firewall of w2 would drop",
		},
		"DHCP with no prefix": {
			file: kubernetes + "- {name: w1, ip: ▸192.0.2.21}\n" + trusting(""),
			want: "add its network to host.firewall.nodeNetworks",
		},
		"no address": {file: racked + "- {name: ▸w1}\n" + trusting(""), want: "w1 gets an address at boot"},
		"a pool, whose machines call each other": {
			file: racked + "pools: [{name: ▸spot, host: {firewall: {ssh: false}}}]",
			want: "the firewall of spot cannot know it",
		},
		"NAT": {
			file: racked + "- {name: w1, ip: 192.0.2.21/24, accessIP: ▸203.0.113.21}\n" + trusting(""),
			want: "sends from 203.0.113.21",
		},
		"excluded subnets": {
			file: racked + "- {name: w1, ip: ▸192.0.2.21/24}\n" + trusting("excludeSubnets: true"),
			want: "sends from 192.0.2.21",
		},
		"IPv6": {
			file: kubernetes + "- {name: w1, ip: [192.0.2.21, ▸'2001:db8::21']}\n" + dualStack +
				trusting("nodeNetworks: [192.0.2.0/24, '2001:db8:1::/64']"),
			want: "sends from 2001:db8::21",
		},
		"IPv6 from the network": {
			file: head + "nodes:\n- {name: cp1, roles: control-plane, ip: [192.0.2.11, '2001:db8::11']}\n" +
				"- {name: ▸w1}\n" + dualStack + trusting("nodeNetworks: 192.0.2.0/24"),
			want: "w1 gets an IPv6 address at boot",
		},
		"Docker hosts call etcd": {
			file: head + "flannel: {mode: docker}\nnodes:\n- {name: ▸w1}\n" +
				"- {name: e1, roles: etcd, ip: 192.0.2.11, host: {firewall: {ssh: false}}}",
			want: "the firewall of e1",
		},
	})
}

func TestWarnsOfAFirewall(t *testing.T) {
	const worker = "- {name: w1, ip: 192.0.2.21/24}\n"
	expect(t, diag.Warning, map[string]problemCase{
		"another plugin": {
			file: racked + worker + "flannel: {mode: none}\n" + trusting("allow: ▸[80]"),
			want: "ports of your network plugin",
		},
		"the overlay on another interface": {
			file: racked + worker + "flannel: {interface: ▸eth1}\n" + trusting(""),
			want: "add its network to host.firewall.nodeNetworks",
		},
		"a load balancer": {
			file: racked + "kubernetes: {endpoint: ▸203.0.113.5}\n" + trusting(""),
			want: "{ports: 6443, from: 203.0.113.5}",
		},
		"VXLAN in a range": {file: racked + trusting("allow: [▸8000-9000/udp]"), want: "opens 8472/udp to everyone"},
	})
}

func TestAcceptsFirewalls(t *testing.T) {
	for name, file := range map[string]string{
		"no SSH, and it says so": racked + firewall("ssh: false"),
		"SSH for everyone":       racked + firewall("allow: 22"),
		"SSH from a bastion":     racked + firewall("allow: {ports: 22, from: 198.51.100.7}"),
		"one machine from DHCP":  kubernetes + trusting(""),
		"a pool":                 racked + "pools: [{name: spot}]\n" + trusting("nodeNetworks: 192.0.2.0/24"),
		"NAT": racked + "- {name: w1, ip: 192.0.2.21/24, accessIP: 203.0.113.21}\n" +
			trusting("nodeNetworks: 203.0.113.21"),
		"only one rack has a firewall": racked + "- {name: w1, ip: 203.0.113.21/24, groups: edge}\n" +
			"- {name: w2, ip: 203.0.113.22/24}\ngroups: {edge: {host: {firewall: {ssh: false}}}}",
		"workers do not call Kubernetes' etcd": racked + "- {name: w1}\n" +
			"- {name: e1, roles: etcd, ip: 192.0.2.5/24, host: {firewall: {ssh: false}}}",
		"a link that some nodes have": racked + "- {name: w1, ip: 192.0.2.21/24, links: {s: {interface: eth1}}}\n" +
			trusting("allow: {ports: all, link: s}"),
		"a trusted load balancer": racked + "kubernetes: {endpoint: 198.51.100.7}\n" + trusting(""),
		"a plugin's ports": racked + "- {name: w1, ip: 192.0.2.21/24}\nflannel: {mode: none}\n" +
			trusting("allow: {ports: 8472/udp, from: nodes}"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if _, problems := cluster.Parse("cluster.yaml", []byte(file)); len(problems) > 0 {
				t.Error(problems)
			}
		})
	}
}

func TestAFirewallIsTheSameInAnySpelling(t *testing.T) {
	of := func(keys string) *cluster.Firewall { return parse(t, racked+firewall(keys)).Nodes[0].Host.Firewall }
	clean := of("trusted: [198.51.100.7/32, '2001:db8::a/128'], " +
		"allow: [{ports: [80/tcp]}, {ports: [53-54/udp, vrrp], from: [nodes]}]")
	typed := of("trusted: [' 198.51.100.7', '2001:DB8:0::A'], allow: [80, {ports: [53 - 54 / UDP, VRRP], from: Nodes}]")
	if !reflect.DeepEqual(clean, typed) {
		t.Errorf("got %+v, want %+v", typed, clean)
	}
}

func TestNodeNetworks(t *testing.T) {
	const fleet = racked + "- {name: e1, roles: etcd, ip: 10.1.0.5, accessIP: 10.2.0.5}\n" +
		"- {name: w1, ip: 203.0.113.21/24}\n"
	for keys, want := range map[string]string{
		"":                     "[10.1.0.5/32 10.2.0.5/32 192.0.2.0/24 203.0.113.0/24]",
		"excludeSubnets: true": "[10.1.0.5/32 10.2.0.5/32 192.0.2.11/32 203.0.113.16/28]",
	} {
		c := parse(t, fleet+trusting("nodeNetworks: 203.0.113.16/28, "+keys))
		if got := fmt.Sprint(c.Node("w1").NodeNetworks()); got != want {
			t.Errorf("with %q, got %s, want %s", keys, got, want)
		}
	}
}
