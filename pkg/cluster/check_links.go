package cluster

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
)

var (
	// extraLinkPattern has no dot, which separates a link's name from the rest of a file's.
	extraLinkPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)
	bondNamePattern  = regexp.MustCompile(`^bond(\d+|-.*)$`)
)

// checkExtraLinks checks a node's links, each by itself and against the others.
func (l *loader) checkExtraLinks(n *Node) {
	if len(n.Links) == 0 || !l.checkExtraNames(n) {
		return
	}
	all := n.Connections()
	for i, c := range all {
		if c.IsFirst() {
			continue
		}
		l.checkExtraAddresses(n, c, all[:i])
		if n.Skips(ConcernNetwork) {
			continue
		}
		l.checkConnection(n, c)
		if l.checkExtraCard(n, c, all) {
			l.checkSharing(n, c, all[:i])
		}
		l.checkExtraGateways(n, c, all[:i])
		l.checkExtraRoutes(n, c, all)
		l.checkFlannelStays(n, c)
	}
	if !n.Skips(ConcernNetwork) {
		l.checkVLANsFit(n, all)
	}
}

// checkExtraNames reports whether every link has a good name.
func (l *loader) checkExtraNames(n *Node) bool {
	const longestInterface = 15 // IFNAMSIZ in the kernel, less the closing zero
	good := true
	for _, c := range n.ExtraConnections() {
		key := "links." + c.Name
		switch {
		case !extraLinkPattern.MatchString(c.Name):
			good = false
			l.keyErrorf(n.doc, key,
				"%q cannot name a link; use up to 32 lower-case letters, digits, hyphens and underscores", c.Name)
		case c.Bond != nil && len(c.On.Name) > longestInterface:
			good = false
			l.keyErrorf(n.doc, key,
				"the bond would be named %s, and Linux allows %d characters; give the link a name of up to %d",
				c.On.Name, longestInterface, longestInterface-len(extraBondPrefix))
		}
	}
	return good
}

func (l *loader) checkExtraAddresses(n *Node, c Connection, earlier []Connection) {
	if n.Pool && len(c.IP) > 0 {
		l.errorf(n.doc, c.Key("ip"), "the pool %s is many machines, which cannot share the address %s; "+
			"remove ip to use DHCP, or move the entry to nodes", n.Name, c.IP[0])
		return
	}
	for i, ip := range c.IP {
		key := item(c.Key("ip"), i)
		l.checkAddress(n, key, ip)
		if !ip.IsStatic() && !c.DHCP {
			l.errorf(n.doc, key, "%s is an address from DHCP, and dhcp is false (line %d); "+
				"add a prefix length to make it static", ip, n.Source(c.Key("dhcp")).Line)
		}
		for _, other := range earlier {
			// The same address twice is left to checkUnique.
			overlaps := func(theirs Address) bool {
				return theirs.Addr != ip.Addr && theirs.network().Overlaps(ip.network())
			}
			if j := slices.IndexFunc(other.IP, overlaps); j >= 0 {
				l.errorf(n.doc, key, "%s overlaps %s on %s (line %d), so %s would send to both through one of them; "+
					"give each link its own subnet", ip, other.IP[j], other, n.Source(other.Key("ip")).Line, n.Name)
			}
		}
	}
}

// network is the subnet of a static address. Of one from DHCP, only the address itself is known.
func (a Address) network() netip.Prefix {
	if a.IsStatic() {
		return a.Prefix().Masked()
	}
	return only(a.Addr)
}

// checkExtraCard reports whether the link names one card or bond.
func (l *loader) checkExtraCard(n *Node, c Connection, all []Connection) bool {
	hasMAC := c.MAC != MAC{}
	isMade := func(other Connection) bool { return other.On == c.On && (other.Bond != nil || other.IsFirst()) }
	switch {
	case l.failed[n.Source(c.Key("mac"))]:
	case hasMAC && n.Pool:
		l.errorf(n.doc, c.Key("mac"),
			"%s is one machine's card, and a pool is many machines; name the card in interface", c.MAC)
	case hasMAC && c.On.MAC != c.MAC:
		l.errorf(n.doc, c.Key("mac"),
			"%s of %s has both a mac and %s; set one of them to null", c, n.Name, c.On)
	case c.On == Card{} && c.VLAN != 0:
		l.errorf(n.doc, c.Key("vlan"), "nothing says which network card of %s carries VLAN %d; "+
			"give this link an interface, or name the card of link", n.Name, c.VLAN)
	case c.On == Card{}:
		l.errorf(n.doc, c.String(),
			"nothing says which network card %s of %s is on; give it an interface, a mac, a bond or a vlan", c, n.Name)
	case bondNamePattern.MatchString(c.On.Name) && !slices.ContainsFunc(all, isMade):
		l.errorf(n.doc, c.Key("interface"),
			"no link of %s makes the bond %s; that of link is %s, and that of a link NAME is %sNAME",
			n.Name, c.On, BondName, extraBondPrefix)
	default:
		return l.checkNotStacked(n, c, all)
	}
	return false
}

// checkNotStacked refuses a link whose card is really a VLAN, or whose bond holds a VLAN or a bond.
func (l *loader) checkNotStacked(n *Node, c Connection, all []Connection) bool {
	for _, use := range cardUses(c) {
		for _, other := range all {
			isVLAN := other.VLAN != 0 && use.card.Name == other.Device()
			isBond := other.Bond != nil && use.card == other.On && use.isMember
			if isVLAN || isBond {
				l.errorf(n.doc, use.key, "%s is not a network card, but is made by %s; name the card under it",
					use.card, other)
				return false
			}
		}
	}
	return true
}

// A cardUse is a place where a connection names a card or a bond.
type cardUse struct {
	card     Card
	key      string
	isMember bool
}

func cardUses(c Connection) []cardUse {
	own := cardUse{card: c.On, key: c.Key("interface")}
	switch {
	case c.Bond != nil:
		own.key = c.Key("bond")
	case c.On.MAC != MAC{}:
		own.key = c.Key("mac")
	}
	uses := []cardUse{own}
	for i, member := range c.Bond.Cards() {
		uses = append(uses, cardUse{card: member, key: item(c.Key("bond.members"), i), isMember: true})
	}
	return uses
}

// checkSharing lets links share a card or a bond only under different VLAN tags.
func (l *loader) checkSharing(n *Node, c Connection, earlier []Connection) {
	for _, other := range earlier {
		if c.VLAN != 0 && c.VLAN == other.VLAN {
			l.errorf(n.doc, c.Key("vlan"), "%s already makes %s on %s (line %d); give each link its own VLAN",
				other, c.Device(), n.Name, n.Source(other.Key("vlan")).Line)
		}
		for _, ours := range cardUses(c) {
			for _, theirs := range cardUses(other) {
				if ours.card != theirs.card {
					continue
				}
				line := n.Source(theirs.key).Line
				switch {
				case theirs.isMember:
					l.errorf(n.doc, ours.key, "%s is already in the bond of %s (line %d); "+
						"name another card, or share that bond with \"interface: %s\" and a vlan",
						ours.card, other, line, other.On)
				case ours.isMember:
					l.errorf(n.doc, ours.key,
						"%s is already the card of %s (line %d), so it cannot join a bond; name another card",
						ours.card, other, line)
				case c.VLAN == 0 && other.VLAN == 0:
					l.errorf(n.doc, ours.key,
						"%s already carries %s (line %d); name another card, or give one of the two a vlan",
						ours.card, other, line)
				}
			}
		}
	}
}

// checkVLANsFit refuses a VLAN that is larger than the link under it, which the kernel does not allow.
// A card or bond that carries only VLANs has no MTU of its own, and grows to fit them.
func (l *loader) checkVLANsFit(n *Node, all []Connection) {
	for _, parent := range all {
		if parent.VLAN != 0 || parent.On == (Card{}) {
			continue
		}
		most := cmp.Or(parent.MTU, EthernetMTU)
		for _, c := range all {
			if c.VLAN != 0 && c.On == parent.On && c.MTU > most {
				l.errorf(n.doc, c.Key("mtu"), "%d does not fit on %s, which has the MTU %d of %s; "+
					"raise %s, or put that link on a VLAN too", c.MTU, c.On, most, parent, parent.Key("mtu"))
			}
		}
	}
}

// checkExtraGateways lets a further link have the default route only where nothing else can claim it.
func (l *loader) checkExtraGateways(n *Node, c Connection, earlier []Connection) {
	const remedy = "to reach only some networks through this link, list them in routes"
	for i, gateway := range c.Gateway {
		key := item(c.Key("gateway"), i)
		v4 := gateway.Is4()
		rival := slices.IndexFunc(earlier, func(other Connection) bool { return other.hasDefaultRoute(v4) })
		switch {
		case !gateway.IsValid():
		case rival >= 0:
			l.errorf(n.doc, key, "%s would be a second default route of %s, beside that of %s; %s",
				gateway, n.Name, earlier[rival], remedy)
		case !n.hasStatic(v4) && (v4 || len(n.StaticAddresses()) == 0):
			l.errorf(n.doc, key, "%s would be a second default route of %s, beside the one that DHCP gives link; %s",
				gateway, n.Name, remedy)
		case !c.hasStatic(v4):
			l.errorf(n.doc, key, "%s needs a static address of its family on %s, and %s has none; add one to ip",
				gateway, c, n.Name)
		}
	}
}

func (c Connection) hasDefaultRoute(v4 bool) bool {
	isGateway := func(gateway netip.Addr) bool { return gateway.Is4() == v4 }
	isDefault := func(r Route) bool { return r.To.Bits() == 0 && r.To.Addr().Is4() == v4 }
	return slices.ContainsFunc(c.Gateways(), isGateway) || slices.ContainsFunc(c.Routes, isDefault)
}

func (l *loader) checkExtraRoutes(n *Node, c Connection, all []Connection) {
	for i, route := range c.Routes {
		key := item(c.Key("routes"), i) + ".to"
		switch {
		case !route.To.IsValid():
		case route.To.Bits() == 0:
			l.errorf(n.doc, key, "%s is the default route; to move that to this link, set %s",
				route.To, c.Key("gateway"))
		case !c.DHCP && !c.hasStatic(route.To.Addr().Is4()):
			l.errorf(n.doc, key, "%s of %s has no address from which to reach %s; add one to ip",
				c, n.Name, route.To)
		default:
			l.checkRouteIsFree(n, c, key, route, all)
		}
	}
}

// checkRouteIsFree refuses a route to what another link of the node already reaches.
func (l *loader) checkRouteIsFree(n *Node, c Connection, key string, route Route, all []Connection) {
	holds := func(subnet netip.Prefix) bool { return subnet.Overlaps(route.To) && subnet.Bits() <= route.To.Bits() }
	ties := func(other Route) bool { return other.To == route.To && other.Metric == route.Metric }
	for _, other := range all {
		switch {
		case other.Name == c.Name:
		case slices.ContainsFunc(other.Subnets(), holds):
			l.errorf(n.doc, key, "%s lies in the subnet of %s (line %d), and would take its traffic; remove the route",
				route.To, other, n.Source(other.Key("ip")).Line)
		case other.Name < c.Name && slices.ContainsFunc(other.Routes, ties):
			l.errorf(n.doc, key, "%s has a route to %s too (line %d); remove one, or rank them with metric",
				other, route.To, n.Source(other.Key("routes")).Line)
		}
	}
}

// checkFlannelStays warns of a pattern that was written for the first link, and fits a further one too.
func (l *loader) checkFlannelStays(n *Node, c Connection) {
	if n.Flannel.InterfaceRegex == "" || !n.RunsFlannel() {
		return
	}
	pattern, err := regexp.Compile(n.Flannel.InterfaceRegex)
	if err != nil {
		return // checkNodeFlannel reports it
	}
	fits := func(ip Address) bool { return pattern.MatchString(ip.Addr.String()) }
	if slices.ContainsFunc(c.IP, fits) || c.Device() != "" && pattern.MatchString(c.Device()) {
		l.advisef(rule.LinkTakesClusterTraffic, n.doc, "flannel.interfaceRegex",
			"%q also matches %s, so flannel may pick that link; narrow the pattern, or remove it", pattern, c)
	}
}
