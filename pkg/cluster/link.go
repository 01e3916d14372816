package cluster

import (
	"cmp"
	"net/netip"
	"slices"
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
	// Members lists the network cards of the bond, each by its name or its MAC address.
	// Default: for `link`, the node's `mac` list.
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
func (n *Node) LinkName() string { return n.FirstConnection().Device() }

// ExtraLink is a further network connection of a node.
type ExtraLink struct {
	// IP lists the node's addresses on this link.
	// An address with a prefix length, such as `203.0.113.31/24`, is configured statically.
	// One without is the address that you expect DHCP to give. A pool cannot have this key.
	IP []Address `yaml:"ip"`
	// DHCP has the link take an address from the network, in each family in which `ip` has no static one.
	// With `false` and no `ip`, the link is up and has no address.
	// Default: true, unless `ip` lists only static addresses.
	DHCP bool `yaml:"dhcp"`
	// Interface is the name of the network card, such as `eno2`, or of a bond that another link makes.
	// Default: for a VLAN, the card or the bond of `link`.
	Interface string `yaml:"interface"`
	// MAC picks the network card by its address. Use it instead of `interface`. A pool cannot have this key.
	MAC MAC `yaml:"mac"`
	// Bond joins several network cards into one link, named `bond-` and the link's name. List its `members`.
	Bond *Bond `yaml:"bond"`
	// VLAN is the ID of a tagged VLAN on the card or the bond. The link's addresses then go on the VLAN.
	VLAN int `yaml:"vlan"`
	// MTU is the MTU of the link. Default: the card's own, or at most 1500 for a VLAN.
	MTU int `yaml:"mtu"`
	// Gateway moves the node's default route to this link, for IPv4, IPv6 or both.
	// Both links need static addresses, and `link` must have no gateway of that family.
	Gateway []netip.Addr `yaml:"gateway"`
	// Routes lists the networks that the node reaches through this link, besides the link's own.
	Routes []Route `yaml:"routes"`
}

func (n *Node) completeLinks() {
	if bond := n.Link.Bond; bond != nil {
		bond.complete()
		if len(bond.Members) == 0 && !n.Pool {
			for _, mac := range n.MAC {
				bond.Members = append(bond.Members, mac.String())
			}
		}
	}
	for name, link := range n.Links {
		if link.Bond != nil {
			link.Bond.complete()
		}
		if !n.doc.Field("links").Field(name).Field("dhcp").IsSet() {
			link.DHCP = needsDHCP(link.IP)
		}
		n.Links[name] = link
	}
}

func needsDHCP(addresses []Address) bool {
	return len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip Address) bool { return !ip.IsStatic() })
}

func (b *Bond) complete() {
	b.Mode = cmp.Or(b.Mode, BondActiveBackup)
	for i, member := range b.Members {
		if mac, ok := asMAC(member); ok {
			b.Members[i] = mac.String()
		}
	}
}
