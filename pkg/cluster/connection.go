package cluster

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
)

// EthernetMTU is the MTU of a link that sets none.
const EthernetMTU = 1500

// A Card is a network card or a bond. It is known by its name, or else by its MAC address.
// The zero Card stands for any card.
type Card struct {
	Name string
	MAC  MAC
}

func (c Card) String() string {
	if c.MAC != (MAC{}) {
		return c.MAC.String()
	}
	return c.Name
}

// Cards returns the members of a bond. A nil Bond has none.
func (b *Bond) Cards() (cards []Card) {
	if b == nil {
		return nil
	}
	for _, member := range b.Members {
		if mac, ok := asMAC(member); ok {
			cards = append(cards, Card{MAC: mac})
		} else {
			cards = append(cards, Card{Name: member})
		}
	}
	return cards
}

// A Connection is a node's `link` or one of its `links`, in one form for both.
type Connection struct {
	// Name is the key in `links`. It is empty for `link`.
	Name string
	// On is the card or the bond that carries the connection. VLANs may share one.
	On Card
	ExtraLink
}

// Connections returns FirstConnection and then ExtraConnections.
func (n *Node) Connections() []Connection {
	return append([]Connection{n.FirstConnection()}, n.ExtraConnections()...)
}

// FirstConnection returns the node's `link`, with its `ip`.
func (n *Node) FirstConnection() Connection {
	c := Connection{ExtraLink: ExtraLink{
		IP:        n.IP,
		DHCP:      needsDHCP(n.IP),
		Interface: n.Link.Interface,
		Bond:      n.Link.Bond,
		VLAN:      n.Link.VLAN,
		MTU:       n.Link.MTU,
		Gateway:   n.Link.Gateway,
		Routes:    n.Link.Routes,
	}}
	switch {
	case c.Bond != nil:
		c.On.Name = BondName
	case c.Interface != "":
		c.On.Name = c.Interface
	case len(n.MAC) > 0 && !n.Pool:
		c.On.MAC = n.MAC[0]
	}
	return c
}

// ExtraConnections returns the node's `links`, sorted by name.
func (n *Node) ExtraConnections() (connections []Connection) {
	for _, name := range slices.Sorted(maps.Keys(n.Links)) {
		c := Connection{Name: name, ExtraLink: n.Links[name]}
		switch {
		case c.Bond != nil:
			c.On.Name = extraBondPrefix + name
		case c.Interface != "":
			c.On.Name = c.Interface
		case c.MAC != MAC{}:
			c.On.MAC = c.MAC
		case c.VLAN != 0:
			c.On = n.FirstConnection().On
		}
		connections = append(connections, c)
	}
	return connections
}

// extraBondPrefix starts the name of a bond in `links`. A number would change when another bond is added.
const extraBondPrefix = "bond-"

// IsFirst reports whether this is the node's `link`, which carries the cluster's traffic.
func (c Connection) IsFirst() bool { return c.Name == "" }

// String gives the connection's key in the cluster file.
func (c Connection) String() string {
	if c.IsFirst() {
		return "link"
	}
	return "links." + c.Name
}

// Key returns where one of the connection's settings stands in a node, such as links.storage.mtu.
func (c Connection) Key(setting string) string {
	if c.IsFirst() && (setting == "ip" || setting == "mac") {
		return setting
	}
	return c.String() + "." + setting
}

// Device returns the name of the interface that holds the addresses, or ""
// if that is a card known only by its MAC address, or not known at all.
func (c Connection) Device() string {
	if c.VLAN != 0 {
		return "vlan" + strconv.Itoa(c.VLAN)
	}
	return c.On.Name
}

// MACs returns the cards that the connection names by their addresses: its own, or the members of its bond.
func (c Connection) MACs() (macs []MAC) {
	for _, card := range append(c.Bond.Cards(), Card{MAC: c.MAC}) {
		if card.MAC != (MAC{}) {
			macs = append(macs, card.MAC)
		}
	}
	return macs
}

// StaticAddresses returns the addresses that are not left to DHCP, with their prefix lengths.
func (c Connection) StaticAddresses() (static []netip.Prefix) {
	for _, ip := range c.IP {
		if ip.IsStatic() {
			static = append(static, ip.Prefix())
		}
	}
	return static
}

// Subnets returns the networks of the static addresses.
func (c Connection) Subnets() []netip.Prefix {
	subnets := c.StaticAddresses()
	for i, address := range subnets {
		subnets[i] = address.Masked()
	}
	return subnets
}

// Gateways returns the gateways of the address families in which the connection has a static address.
func (c Connection) Gateways() []netip.Addr {
	unused := func(gateway netip.Addr) bool { return !c.hasStatic(gateway.Is4()) }
	return slices.DeleteFunc(slices.Clone(c.Gateway), unused)
}

func (c Connection) hasStatic(v4 bool) bool {
	return slices.ContainsFunc(c.IP, func(ip Address) bool { return ip.IsStatic() && ip.Addr.Is4() == v4 })
}
