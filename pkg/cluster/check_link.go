package cluster

import (
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
)

func (l *loader) checkLink(n *Node) {
	l.checkAddresses(n)
	if !n.Skips(ConcernNetwork) {
		l.checkConnection(n, n.FirstConnection())
		l.checkCardIsKnown(n)
	}
	l.checkExtraLinks(n)
}

// checkConnection makes the checks that hold for link and for links alike.
func (l *loader) checkConnection(n *Node, c Connection) {
	if c.Interface != "" && c.Bond == nil {
		l.checkCardName(n, c.Key("interface"), c.Interface)
	}
	l.checkRange(n.doc, c.Key("vlan"), c.VLAN, 1, 4094)
	l.checkRange(n.doc, c.Key("mtu"), c.MTU, 1280, 65535)
	if c.Bond != nil {
		l.checkBond(n, c)
	}
	l.checkGateways(n, c)
	l.checkRoutes(n, c)
}

// checkCardIsKnown refuses settings that need one network card, on a node that does not say which.
func (l *loader) checkCardIsKnown(n *Node) {
	link := n.Link
	if n.FirstConnection().On != (Card{}) {
		return
	}
	const remedy = "set link.interface, or give the node a mac"
	static := n.StaticAddresses()
	switch {
	case len(static) > 0:
		l.errorf(n.doc, "ip", "%s is static, but nothing says which network card takes it; %s", static[0], remedy)
	case link.VLAN != 0:
		l.errorf(n.doc, "link.vlan",
			"nothing says which network card of %s carries VLAN %d; %s", n.Name, link.VLAN, remedy)
	case len(link.Routes) > 0:
		l.errorf(n.doc, "link.routes", "nothing says which network card of %s takes the routes; %s", n.Name, remedy)
	}
}

func (l *loader) checkAddresses(n *Node) {
	if n.Pool {
		return
	}
	for i, ip := range n.IP {
		l.checkAddress(n, item("ip", i), ip)
	}
	if n.AccessIP.IsValid() {
		l.checkAddress(n, "accessIP", Address{Addr: n.AccessIP})
	}
	hasIP := len(n.IP) > 0
	switch {
	case !hasIP && (n.Has(RoleEtcd) || n.Has(RoleControlPlane)):
		l.errorf(n.doc, "ip",
			"%s has no ip, and other nodes must know where etcd and the control plane are; add its address", n.Name)
	case !hasIP && n.AccessIP.IsValid():
		l.errorf(n.doc, "accessIP",
			"%s is the outside of a NAT, and the node has no ip for its inside; add one", n.AccessIP)
	case !n.Address().IsValid():
	case n.RunsContainers() && (!n.Address().Is4() || !n.AccessAddress().Is4()):
		l.errorf(n.doc, "ip", "%s has no IPv4 address, which the pod network needs under it; add one", n.Name)
	case n.AccessAddress() != n.Address() && n.RunsFlannel() && l.Flannel.Backend == HostGW:
		l.errorf(n.doc, "accessIP",
			"%s differs from ip, and the host-gw backend cannot cross a NAT; use vxlan or wireguard", n.AccessIP)
	case l.Network.DualStack() && n.InKubernetes() && n.hasStatic(true) && !n.IPv6().IsValid():
		l.errorf(n.doc, "ip", "the cluster is dual stack, and %s has no IPv6 address; add one to its ip list", n.Name)
	}
	if n.hasStatic(true) && len(l.DNS.Nameservers) == 0 && !n.Skips(ConcernDNS) && !n.Skips(ConcernNetwork) {
		l.advisef(rule.NoNameservers, l.doc, "dns.nameservers",
			"nodes with a static address get no resolver from DHCP; set dns.nameservers")
	}
}

func (l *loader) checkAddress(n *Node, key string, ip Address) {
	own := ip.network()
	switch {
	case !ip.Addr.IsGlobalUnicast():
		l.errorf(n.doc, key, "%s is not an address that other machines can reach; give the node's own", ip)
	case isNetworkOrBroadcast(ip.Addr, own):
		l.errorf(n.doc, key,
			"%s is the first or last address of its network, which no host can have; give the node's own", ip)
	}
	for _, r := range l.clusterRanges() {
		if own.Overlaps(r.prefix) {
			l.errorf(n.doc, key, "%s overlaps %s %s; move that network away from the nodes'", ip, r.key, r.prefix)
		}
	}
}

func isNetworkOrBroadcast(addr netip.Addr, network netip.Prefix) bool {
	// IPv6 has no broadcast address, and a /31 or /32 has room for neither.
	if !addr.Is4() || network.Bits() >= 31 {
		return false
	}
	return addr == network.Addr() || !network.Contains(addr.Next())
}

// isVirtualLink reports whether the name is that of the loopback link, or of one that the overlay makes.
func isVirtualLink(name string) bool {
	for _, prefix := range []string{"flannel", "cni0", "docker0", "veth"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == "lo"
}

func (l *loader) checkCardName(n *Node, key, name string) {
	switch {
	case strings.ContainsAny(name, "*?["):
		l.errorf(n.doc, key,
			"the pattern %q could also select the overlay's links; name one card, or pick it by mac", name)
	case !linkPattern.MatchString(name):
		l.errorf(n.doc, key, "%q is not a network card; write a name of up to 15 characters, like eno1", name)
	case isVirtualLink(name):
		l.errorf(n.doc, key,
			"%s is not a network card, but a link that the node makes itself; name the card under it", name)
	}
}

func (l *loader) checkBond(n *Node, c Connection) {
	key := c.Key("bond.members")
	members := c.Bond.Members
	if len(members) == 0 {
		l.errorf(n.doc, key, "the bond of %s has no members; list its cards by name or MAC address", n.Name)
	}
	if name := c.Interface; name != "" && name != c.On.Name {
		l.errorf(n.doc, c.Key("interface"),
			"%s has both the interface %s and a bond (line %d); set one of them to null",
			n.Name, name, n.Source(c.Key("bond")).Line)
	}
	listed := map[string]bool{}
	for i, member := range members {
		at := item(key, i)
		_, isMAC := asMAC(member)
		switch {
		case listed[member]:
			l.errorf(n.doc, at, "%s is in the bond twice; list each card once", member)
		case !isMAC:
			l.checkCardName(n, at, member)
		case n.Pool:
			l.errorf(n.doc, at,
				"%s is one machine's card, and a pool is many machines; list the members by name", member)
		}
		listed[member] = true
	}
}

func (l *loader) checkGateways(n *Node, c Connection) {
	for i, gateway := range c.Gateway {
		if !gateway.IsValid() || !c.hasStatic(gateway.Is4()) {
			continue
		}
		key := item(c.Key("gateway"), i)
		sameFamily := func(other netip.Addr) bool { return other.Is4() == gateway.Is4() }
		if slices.ContainsFunc(c.Gateway[:i], sameFamily) {
			l.errorf(n.doc, key,
				"%s is a second gateway of its address family; keep one, and set each rack's own in a group", gateway)
		} else {
			l.checkNextHop(n, c, key, gateway)
		}
	}
}

func (l *loader) checkRoutes(n *Node, c Connection) {
	for i, route := range c.Routes {
		key := item(c.Key("routes"), i)
		l.checkRange(n.doc, key+".metric", route.Metric, 0, math.MaxInt32)
		if !route.To.IsValid() {
			l.errorf(n.doc, key+".to", "the route has no destination; add one, like \"to: 198.51.100.0/24\"")
			continue
		}
		for _, r := range l.clusterRanges() {
			if r.prefix.Overlaps(route.To) && route.To.Bits() >= r.prefix.Bits() {
				l.errorf(n.doc, key+".to",
					"%s lies in %s %s, and would take its traffic off the overlay; remove the route",
					route.To, r.key, r.prefix)
			}
		}
		switch {
		case !route.Via.IsValid():
		case route.Via.Is4() != route.To.Addr().Is4():
			l.errorf(n.doc, key+".via",
				"%s and %s are of different address families; give a next hop of the destination's",
				route.Via, route.To)
		case c.hasStatic(route.Via.Is4()):
			l.checkNextHop(n, c, key+".via", route.Via)
		}
	}
}

func (l *loader) checkNextHop(n *Node, c Connection, key string, hop netip.Addr) {
	var network netip.Prefix
	for _, static := range c.StaticAddresses() {
		if static.Addr() == hop {
			l.errorf(n.doc, key, "%s is the address of %s itself; name its router", hop, n.Name)
			return
		}
		if static.Addr().Is4() == hop.Is4() && !network.Contains(hop) {
			network = static.Masked()
		}
	}
	// An IPv6 router is often known only by its link-local address.
	linkLocal := hop.Is6() && hop.IsLinkLocalUnicast()
	if !linkLocal && !network.Contains(hop) {
		l.errorf(n.doc, key, "%s is outside %s, the network of %s (line %d); name a router in that network",
			hop, network, n.Name, n.Source(c.Key("ip")).Line)
	}
}
