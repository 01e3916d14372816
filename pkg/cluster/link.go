package cluster

import (
	"cmp"
	"net/netip"
	"strconv"
)

// Link describes the network under the overlay.
type Link struct {
	// Interface is the name of the network card, such as `eno1`. Default: the card with the node's first `mac`.
	Interface string `yaml:"interface"`
	// Gateway lists the default gateways for static addresses, at most one for IPv4 and one for IPv6.
	Gateway []netip.Addr `yaml:"gateway"`
	// MTU is the MTU of the link. It must be the same on every node of the overlay. Default: the link's own.
	MTU int `yaml:"mtu"`
	// Bond joins several network cards into one link, named `bond0`.
	Bond *Bond `yaml:"bond"`
	// VLAN is the ID of a tagged VLAN on the card or the bond. The node's addresses then go on the VLAN.
	VLAN int `yaml:"vlan"`
	// Routes lists further static routes.
	Routes []Route `yaml:"routes"`
}

// Bond joins several network cards into one link.
type Bond struct {
	// Members lists the network cards of the bond, each by its name or its MAC address. Default: the node's `mac` list.
	Members []string `yaml:"members"`
	// Mode chooses how the bond uses its cards: `active-backup` uses one at a time, and
	// `802.3ad` spreads traffic over all of them with LACP. Default: active-backup.
	Mode BondMode `yaml:"mode"`
}

// Route is a static route.
type Route struct {
	// To is the destination network.
	To netip.Prefix `yaml:"to"`
	// Via is the address of the next router. Without it, the destination is taken to be directly on the link.
	Via netip.Addr `yaml:"via"`
	// Metric ranks several routes to one destination. The route with the lowest metric is used.
	Metric int `yaml:"metric"`
}

// BondName is the name of the link that link.bond makes.
const BondName = "bond0"

// LinkName returns the name of the link that holds the node's addresses, or ""
// if that is a card known only by its MAC address, or not known at all.
func (n *Node) LinkName() string {
	switch {
	case n.Link.VLAN != 0:
		return "vlan" + strconv.Itoa(n.Link.VLAN)
	case n.Link.Bond != nil:
		return BondName
	}
	return n.Link.Interface
}

// ExtraLink is a further network connection of a node.
type ExtraLink struct {
	// IP lists the node's static addresses on this link, such as `203.0.113.31/24`.
	IP   []Address `yaml:"ip"`
	Link `yaml:",inline"`
}

func (n *Node) completeLinks() {
	bond := n.Link.Bond
	if bond == nil {
		return
	}
	bond.Mode = cmp.Or(bond.Mode, BondActiveBackup)
	for i, member := range bond.Members {
		if mac, ok := asMAC(member); ok {
			bond.Members[i] = mac.String()
		}
	}
	if len(bond.Members) == 0 && !n.Pool {
		for _, mac := range n.MAC {
			bond.Members = append(bond.Members, mac.String())
		}
	}
}
