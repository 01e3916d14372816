package network_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const (
	anyCard = "nodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]\n"
	byMAC   = "nodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11, mac: '52:54:00:00:00:11'}]\n"
	// rack is one bond with two VLANs, of which only the second has jumbo frames.
	rack = anyCard + "link: {bond: {members: [eno1]}, vlan: 10}\n" +
		"links: {san: {vlan: 20, mtu: 9000, ip: 203.0.113.11/24}}\n"
	// secondBond is made by a link whose name sorts after that of the link that shares it.
	secondBond = anyCard + "links:\n" +
		"  a: {interface: bond-san, vlan: 20, dhcp: false}\n" +
		"  san: {bond: {members: ['52:54:00:00:01:11']}, mtu: 9000, ip: 203.0.113.11/24}\n"
	public = "dns: {nameservers: [192.0.2.53]}\nlink: {interface: eno1}\n" +
		"links: {san: {interface: eno2, ip: 203.0.113.11/24, gateway: 203.0.113.1}}\n" +
		"nodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11/24}]\n"
)

func TestLinksWithNetworkd(t *testing.T) {
	const (
		first = network.NetworkdDir + "10-parbake"
		extra = network.NetworkdDir + "11-parbake-link-"
		os    = "os: flatcar\n"
	)
	plantest.Run(t, network.Add, map[string]plantest.Case{
		"the port grows to its largest VLAN, and the other keeps its size": {
			Cluster: os + rack,
			Has: map[string]string{
				first + "-member1.network": "MTUBytes=9000\n",
				first + "-trunk.network":   "MTUBytes=9000\n\n[Network]\nVLAN=vlan10\nVLAN=vlan20\n",
				first + ".network":         "MTUBytes=1500\n",
				extra + "san.vlan.netdev":  "Name=vlan20\nKind=vlan\n\n[VLAN]\nId=20\n",
				extra + "san.network":      "RequiredForOnline=no\nMTUBytes=9000\n",
			},
			Lacks: map[string]string{extra + "san.network": "DHCP"},
		},
		"a VLAN gives the first link's card a file": {
			Cluster: os + byMAC + "links: {san: {vlan: 20}}",
			Has:     map[string]string{first + ".network": "[Network]\nVLAN=vlan20\nDHCP=ipv4\n"},
		},
		"a second bond is shared": {
			Cluster: os + secondBond,
			Has: map[string]string{
				extra + "san.bond.netdev":     "Name=bond-san\nKind=bond\nMACAddress=52:54:00:00:01:11\n",
				extra + "san.member1.network": "Bond=bond-san\n",
				extra + "san.network":         "VLAN=vlan20\nAddress=203.0.113.11/24\n",
				extra + "a.network":           "MTUBytes=1500\n\n[Network]\nIPv6AcceptRA=false\n",
			},
			Lacks: map[string]string{first + ".network": "", extra + "a.network": "DHCP"},
		},
		"Services stay on the first link when the default route moves": {
			Cluster: os + public,
			Has: map[string]string{
				first + ".network":    "[Route]\nDestination=10.233.0.0/18\n",
				extra + "san.network": "Gateway=203.0.113.1\n",
			},
			Lacks: map[string]string{extra + "san.network": "[Route]"},
		},
		"skip leaves them out": {
			Cluster: os + rack + "skip: [network]",
			Lacks:   map[string]string{extra + "san.network": ""},
		},
	})
}

func TestLinksWithNetworkManager(t *testing.T) {
	const os = "os: fcos\n"
	keyfile := func(id string) string { return "/etc/NetworkManager/system-connections/" + id + ".nmconnection" }
	var (
		first, trunk, member = keyfile("parbake"), keyfile("parbake-trunk"), keyfile("parbake-member1")
		a, san               = keyfile("parbake-link-a"), keyfile("parbake-link-san")
		sanMember            = keyfile("parbake-link-san.member1")
	)
	const trunkUUID = "70617262-616b-4565-8074-72756e6b0001\n"
	plantest.Run(t, network.Add, map[string]plantest.Case{
		"the port grows to its largest VLAN, and the other keeps its size": {
			Cluster: os + rack,
			Has: map[string]string{
				member: "mtu=9000\n",
				trunk:  "mtu=9000\n",
				first:  "mtu=1500\n",
				san:    "mtu=9000\n\n[vlan]\nid=20\nparent=" + trunkUUID,
			},
			Lacks:   map[string]string{san: "method=auto"},
			Private: []string{first, trunk, member, san},
		},
		"a VLAN gives the first link's card a keyfile": {
			Cluster: os + byMAC + "links: {san: {vlan: 20}}",
			Has:     map[string]string{first: "uuid=" + trunkUUID, san: "parent=" + trunkUUID},
			Private: []string{first, san},
		},
		"a second bond is shared": {
			Cluster: os + secondBond,
			Has: map[string]string{
				sanMember: "master=bond-san\n",
				san:       "type=bond\ninterface-name=bond-san\n",
				a:         "[ipv4]\nmethod=disabled\n\n[ipv6]\nmethod=disabled\n",
			},
			Lacks:   map[string]string{first: "", a: trunkUUID},
			Private: []string{a, san, sanMember},
		},
		"the MTU of any card is not that of a further link": {
			Cluster: os + anyCard + "link: {mtu: 1400}\nlinks: {a: {mac: '52:54:00:00:01:11'}, san: {interface: eno2}}",
			Has: map[string]string{
				network.NetworkManagerDir + "parbake-mtu.conf": "match-device=" +
					"except:mac:52:54:00:00:01:11,except:interface-name:eno2\n",
			},
			Private: []string{a, san},
		},
		"a gateway is the default route": {
			Cluster: os + public,
			Has:     map[string]string{san: "gateway=203.0.113.1\n"},
			Lacks:   map[string]string{san: "never-default"},
			Private: []string{first, san},
		},
	})
}
