package network

import (
	"cmp"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
)

// A port is a NIC or a bond, with the connections that it carries.
type port struct {
	card cluster.Card
	// owner gives the port's files their names. It is the connection that makes the bond, or else the first.
	owner cluster.Connection
	// untagged is the connection whose addresses are on the port itself, or nil.
	untagged *cluster.Connection
	vlans    []cluster.Connection
}

// portsOf returns the ports that get files of their own.
func portsOf(n *cluster.Node) (ports []*port) {
	for _, c := range n.Connections() {
		if c.IsFirst() && !Configures(n) {
			continue
		}
		i := slices.IndexFunc(ports, func(p *port) bool { return p.card == c.On })
		if i < 0 {
			i = len(ports)
			ports = append(ports, &port{card: c.On, owner: c})
		}
		ports[i].add(c)
	}
	return ports
}

func (p *port) add(c cluster.Connection) {
	if c.Bond != nil {
		p.owner = c
	}
	if c.VLAN == 0 {
		p.untagged = &c
	} else {
		p.vlans = append(p.vlans, c)
	}
}

// mtu is that of the untagged connection, or else just enough for every VLAN. It is 0 to keep the NIC's own.
func (p *port) mtu() int {
	if p.untagged != nil {
		return p.untagged.MTU
	}
	if !slices.ContainsFunc(p.vlans, func(c cluster.Connection) bool { return c.MTU != 0 }) {
		return 0
	}
	largest := 0
	for _, c := range p.vlans {
		largest = max(largest, cmp.Or(c.MTU, cluster.EthernetMTU))
	}
	return largest
}

// mtuOf returns the MTU of a connection on the port. Left alone, a VLAN would inherit the jumbo frames of another.
func (p *port) mtuOf(c cluster.Connection) int {
	if c.MTU == 0 && p.mtu() > cluster.EthernetMTU {
		return cluster.EthernetMTU
	}
	return c.MTU
}

// mtuSettings returns the keys from which the port's MTU comes.
func (p *port) mtuSettings() (settings []string) {
	if p.untagged != nil {
		return keys(*p.untagged, "mtu")
	}
	for _, c := range p.vlans {
		settings = append(settings, c.Key("mtu"))
	}
	return settings
}

// memberSettings returns the keys that shape the file of a member of the port's bond.
func (p *port) memberSettings() []string {
	return append(keys(p.owner, "bond.members"), p.mtuSettings()...)
}

// vlanSettings returns the keys that put VLANs on the port.
func (p *port) vlanSettings() (settings []string) {
	for _, c := range p.vlans {
		settings = append(settings, c.Key("vlan"))
	}
	return settings
}

func keys(c cluster.Connection, settings ...string) []string {
	full := make([]string, len(settings))
	for i, setting := range settings {
		full[i] = c.Key(setting)
	}
	return full
}

// ExtraStem starts the names of the files and of the NetworkManager connections for a node's links.
const ExtraStem = "parbake-link-"

// stem names the file of a connection, or that of a part under it, such as its bond.
// A link's name has no dot, so no two links share a file.
func stem(c cluster.Connection, part string) string {
	name, separator := ExtraStem+c.Name, "."
	if c.IsFirst() {
		name, separator = "parbake", "-"
	}
	if part == "" {
		return name
	}
	return name + separator + part
}

// bondMAC returns the address by which DHCP knows a bond, or "". Left alone, it would be
// random or that of whichever NIC came up first.
func bondMAC(n *cluster.Node, c cluster.Connection) string {
	members := c.MACs()
	hasOwn := c.IsFirst() && len(n.MAC) > 0 && !n.Pool
	switch {
	case hasOwn && (len(members) == 0 || slices.Contains(members, n.MAC[0])):
		return n.MAC[0].String()
	case len(members) > 0:
		return members[0].String()
	}
	return ""
}
