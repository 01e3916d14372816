package cluster_test

import (
	"path/filepath"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// staticPlane ends in its list of nodes, as kubernetes does.
const staticPlane = head + resolver + `link: {interface: eth0, gateway: 192.0.2.1}
nodes:
- {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11/24}
`

func TestRefusesBadVIPs(t *testing.T) {
	vip := func(address string) string { return "kubernetes: {vip: ▸" + address + "}\n" }
	expect(t, diag.Error, map[string]problemCase{
		"a prefix length":   {staticPlane + vip("192.0.2.10/24"), "is not an IP address; write it like 192.0.2.11"},
		"IPv6":              {staticPlane + vip("2001:db8::10"), "give an IPv4 address"},
		"multicast":         {kubernetes + vip("224.0.0.18"), "not an address that other machines can reach"},
		"among pods":        {kubernetes + vip("10.233.64.9"), "lies in network.pods 10.233.64.0/18"},
		"among Services":    {kubernetes + vip("10.233.0.9"), "lies in network.services"},
		"the gateway":       {staticPlane + vip("192.0.2.1"), "is a router of cp1"},
		"the name server":   {staticPlane + vip("192.0.2.53"), "is a name server"},
		"network address":   {staticPlane + vip("192.0.2.0"), "first or last address of 192.0.2.0/24"},
		"broadcast address": {staticPlane + vip("192.0.2.255"), "first or last address of 192.0.2.0/24"},
		"another subnet":    {staticPlane + vip("198.51.100.10"), "subnet, which is 192.0.2.0/24 on cp1"},
		"Docker mode":       {docker + vip("192.0.2.10"), "flannel.mode is docker"},
		"a control-plane node": {
			file: staticPlane + vip("192.0.2.11"),
			want: "192.0.2.11 is the address of cp1 (line 7)",
		},
		"a worker on DHCP": {
			file: kubernetes + "- {name: w1, ip: 192.0.2.21}\n" + vip("192.0.2.21"),
			want: "is the address of w1",
		},
		"the outside of a NAT": {
			file: kubernetes + "- {name: w1, ip: 198.51.100.21, accessIP: 192.0.2.21}\n" + vip("192.0.2.21"),
			want: "is the address of w1",
		},
		"a further link": {
			file: staticPlane + "- {name: w1, ip: 198.51.100.21, links: {b: {interface: eth1, ip: 192.0.2.21/24}}}\n" +
				vip("192.0.2.21"),
			want: "is the address of w1",
		},
		"a next hop": {
			file: staticPlane + "- {name: w1, link: {routes: [{to: 203.0.113.0/24, via: 192.0.2.2}]}}\n" +
				vip("192.0.2.2"),
			want: "is a router of w1",
		},
		"a control plane in two subnets": {
			file: staticPlane +
				"- {name: cp2, roles: [control-plane], ip: 198.51.100.12/24, link: {gateway: 198.51.100.1}}\n" +
				vip("192.0.2.10"),
			want: "cp1 is in 192.0.2.0/24 and cp2 is in 198.51.100.0/24",
		},
		"another tool's cluster": {
			file: kubernetes + "kubernetes: {bootstrap: none, vip: ▸192.0.2.10}",
			want: "would be held by no node",
		},
		"an endpoint at another address": {
			file: kubernetes + "kubernetes: {vip: 192.0.2.10, endpoint: ▸192.0.2.9}",
			want: "192.0.2.9 is not the address in kubernetes.vip",
		},
		"an endpoint at another port": {
			file: kubernetes + "kubernetes: {vip: 192.0.2.10, endpoint: ▸'k8s.example:8443'}",
			want: "nothing listens on port 8443",
		},
	})
}

func TestVIPIsTheEndpointUnlessOneIsSet(t *testing.T) {
	for _, test := range []struct{ nodes, keys, endpoint, origin string }{
		{staticPlane, "", "192.0.2.10:6443", "kubernetes.vip"},
		{kubernetes, "", "192.0.2.10:6443", "kubernetes.vip"},
		{staticPlane, "endpoint: K8s.example", "k8s.example:6443", "kubernetes.endpoint"},
		{staticPlane, "endpoint: '192.0.2.10:6443'", "192.0.2.10:6443", "kubernetes.endpoint"},
	} {
		text := test.nodes + "kubernetes: {vip: 192.0.2.10, " + test.keys + "}"
		c, problems := cluster.Parse(filepath.Join(t.TempDir(), "cluster.yaml"), []byte(text))
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		if got := c.APIEndpoint().String(); got != test.endpoint {
			t.Errorf("the endpoint is %s, want %s for:\n%s", got, test.endpoint, text)
		}
		if got := c.Origin("kubernetes.endpoint"); got != test.origin {
			t.Errorf("its origin is %s, want %s for:\n%s", got, test.origin, text)
		}
	}
}
