package firewall_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/firewall"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const rules = "/etc/parbake/firewall.nft"

const fleet = `
os: flatcar
link: {interface: eth0}
nodes:
  - {name: e1, roles: [etcd, worker], ip: 192.0.2.5/24}
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11/24, accessIP: 203.0.113.11}
`

func guarded(keys string) string {
	return fleet + "host: {firewall: {trusted: 198.51.100.7, " + keys + "}}\n"
}

// has is a chain's first rules, or with "}" all of them.
func has(chain string, lines ...string) map[string]string {
	text := "chain " + chain + " {\n\t\t" + strings.Join(lines, "\n\t\t")
	return map[string]string{rules: strings.Replace(text, "\t\t}", "\t}", 1)}
}

func TestRules(t *testing.T) {
	newConcern := func(p *plan.Plan) {
		p.UDP(4242).Because("A port that the firewall has never heard of.")
		firewall.Add(p)
	}
	const own = "udp dport 4242 accept"
	plantest.Run(t, newConcern, map[string]plantest.Case{
		"no firewall":               {Cluster: fleet, Lacks: map[string]string{rules: ""}},
		"nodes get no SSH":          {Cluster: guarded(""), Has: has("nodes", own, "}")},
		"trusted gets SSH too":      {Cluster: guarded(""), Has: has("trusted", "tcp dport 22 accept", own, "}")},
		"unless the file closes it": {Cluster: guarded("ssh: false"), Has: has("trusted", own, "}")},
		"who is who": {
			Cluster: guarded("nodeNetworks: [192.0.2.128/25, '2001:db8::/64']"),
			Has: map[string]string{rules: `
		ip daddr { 10.233.0.0/18, 10.233.64.0/18 } counter drop
		ip saddr { 192.0.2.0/24, 203.0.113.11/32 } jump nodes
		ip6 saddr { 2001:db8::/64 } jump nodes
		ip saddr { 198.51.100.7/32 } jump trusted
`},
		},
		"allow": {
			Cluster: guarded("allow: [80, 50-60/udp, esp, " +
				"{ports: 9/sctp, from: [10.0.0.0/8, 10.1.1.1, '2001:db8::1']}]"),
			Has: has("allowed", "tcp dport 80 accept", "udp dport 50-60 accept", "meta l4proto 50 accept",
				"ip saddr { 10.0.0.0/8 } sctp dport 9 accept",
				"ip6 saddr { 2001:db8::1/128 } sctp dport 9 accept", "}"),
		},
		"allow from nodes": {
			Cluster: guarded("allow: {ports: 9100, from: nodes}"),
			Has:     has("nodes", own, "tcp dport 9100 accept", "}"),
			Lacks:   has("allowed", "tcp"),
		},
		"a link by name": {
			Cluster: guarded("allow: {ports: all, link: s}") + "links: {s: {interface: eth1, vlan: 20}}",
			Has:     has("allowed", `iifname "vlan20" accept`, "}"),
		},
		"a link of other nodes": {
			Cluster: fleet + "  - {name: w1, ip: 192.0.2.21/24, links: {s: {interface: eth1}}}\n" +
				"host: {firewall: {ssh: false, allow: [{ports: all, link: s}, 80]}}",
			Has: has("allowed", "tcp dport 80 accept", "}"),
		},
		"with a tunnel no address makes a pod": {
			Cluster: guarded("openInterfaces: wg0"),
			Has: has("inside", `iifname "wg0" accept`, `iifname "cni0" goto container`,
				`iifname "flannel*" goto container`, `iifname "podman*" goto container`, "}"),
		},
		"direct routing": {
			Cluster: guarded("") + "flannel: {directRouting: true}",
			Has: map[string]string{rules: "ip saddr { 10.233.64.0/18, 192.0.2.0/24, 203.0.113.11/32 } " +
				"ip daddr { 10.233.64.0/18 } fib daddr type != local accept"},
		},
		"IPVS": {
			Cluster: guarded("") + "kubernetes: {proxyMode: ipvs}",
			Has:     map[string]string{rules: "ip daddr { 10.233.0.0/18 } accept"},
		},
	})
}

func TestEtcdAdmitsOnlyItsCallers(t *testing.T) {
	add := func(p *plan.Plan) {
		etcd.Add(p)
		firewall.Add(p)
	}
	const peers = "ip saddr { 192.0.2.5/32 } tcp dport 2380 accept"
	const clients = "ip saddr { 192.0.2.5/32, 192.0.2.11/32, 203.0.113.11/32 } tcp dport 2379 accept"
	keys := []string{"/etc/ssl/etcd/ssl/member-key.pem"}
	plantest.Run(t, add, map[string]plantest.Case{
		"Kubernetes": {
			Cluster: guarded(""),
			Has:     has("nodes", clients, peers),
			Private: keys,
		},
		"Docker": {
			Cluster: "os: fcos\nflannel: {mode: docker}\nhost: {firewall: {ssh: false}}\n" +
				"nodes: [{name: e1, roles: [etcd, worker], ip: 192.0.2.5}]",
			Has:     has("nodes", "tcp dport 2379 accept", peers),
			Private: keys,
		},
	})
}
