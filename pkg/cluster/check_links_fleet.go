package cluster

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/diag"
)

// A nodeLink is a further link, with its node.
type nodeLink struct {
	node *Node
	Connection
}

// checkExtraNetworks holds each node's further links against the other nodes.
func (l *loader) checkExtraNetworks() {
	var links []nodeLink
	for _, n := range l.Nodes {
		for _, c := range n.ExtraConnections() {
			if !n.Skips(ConcernNetwork) {
				links = append(links, nodeLink{n, c})
			}
		}
	}
	// These are all warnings, and a link with an error would only add to them.
	if len(links) == 0 || l.problems.HasErrors() {
		return
	}
	l.checkExtraMTUs(links)
	l.checkForgottenAddresses(links)
	l.checkPeersStay(links)
}

// checkExtraMTUs warns of nodes in one subnet that disagree. It reports each subnet once.
func (l *loader) checkExtraMTUs(links []nodeLink) {
	first := map[netip.Prefix]nodeLink{}
	reported := map[netip.Prefix]bool{}
	mtu := func(link nodeLink) int { return cmp.Or(link.MTU, EthernetMTU) }
	for _, link := range links {
		for _, subnet := range link.Subnets() {
			other, known := first[subnet]
			if !known {
				first[subnet] = link
				continue
			}
			if mtu(link) == mtu(other) || reported[subnet] {
				continue
			}
			reported[subnet] = true
			at := link
			if link.MTU == 0 {
				at = other
			}
			l.advisef(rule.LinkMTUDiffers, at.node.doc, at.Key("mtu"),
				"in %s, %s has MTU %d and %s has %d, so large packets between them would be lost; set one mtu for both",
				subnet, link.node.Name, mtu(link), other.node.Name, mtu(other))
		}
	}
}

// checkForgottenAddresses warns of a node that falls back on DHCP, on a link where others are static.
func (l *loader) checkForgottenAddresses(links []nodeLink) {
	static := map[string]*Node{}
	for _, link := range links {
		if static[link.Name] == nil && !link.DHCP && len(link.IP) > 0 {
			static[link.Name] = link.node
		}
	}
	for _, link := range links {
		other := static[link.Name]
		if other != nil && len(link.IP) == 0 && !link.node.doc.Get(link.Key("dhcp")).IsSet() {
			l.advisef(rule.LinkWithoutAddress, link.node.doc, "name",
				"%s has no ip on %s, where %s has a static one, so it would ask DHCP; add %s, or set dhcp there",
				link.node.Name, link, other.Name, link.Key("ip"))
		}
	}
}

// checkPeersStay warns of a further link through which a node would reach another's ip.
func (l *loader) checkPeersStay(links []nodeLink) {
	peers := newPeers(l.Nodes)
	// Nodes with the same first subnet get the same answer, so a rack is searched once.
	type search struct{ destination, own netip.Prefix }
	searched := map[search]bool{}
	reported := map[diag.Position]bool{}
	check := func(link nodeLink, key string, destination netip.Prefix) {
		first := link.node.FirstConnection()
		this := search{destination: destination}
		if subnets := first.Subnets(); len(subnets) > 0 {
			this.own = subnets[0]
		}
		at := link.node.Source(key)
		if searched[this] || reported[at] {
			return
		}
		searched[this] = true
		for _, p := range peers.within(destination) {
			if p.node != link.node && !first.outranks(destination, p.address) {
				reported[at] = true
				l.advisef(rule.LinkTakesClusterTraffic, link.node.doc, key,
					"%s holds %s, the ip of %s, so %s would send the cluster's traffic for it over %s; "+
						"use a network that holds no node's ip",
					destination, p.address, p.node.Name, link.node.Name, link)
				return
			}
		}
	}
	for _, link := range links {
		for i, ip := range link.IP {
			check(link, item(link.Key("ip"), i), ip.network())
		}
		for i, route := range link.Routes {
			// The subnet that DHCP gives the first link is not known, and may well outrank the route.
			if link.node.hasStatic(route.To.Addr().Is4()) {
				check(link, item(link.Key("routes"), i)+".to", route.To)
			}
		}
	}
}

// outranks reports whether the connection has a subnet or a route for the address that is at least as narrow as wide.
func (c Connection) outranks(wide netip.Prefix, address netip.Addr) bool {
	wins := func(own netip.Prefix) bool { return own.Bits() >= wide.Bits() && own.Contains(address) }
	return slices.ContainsFunc(c.IP, func(ip Address) bool { return wins(ip.network()) }) ||
		slices.ContainsFunc(c.Routes, func(r Route) bool { return wins(r.To) })
}

// peers lists the addresses on the nodes' first links, in order.
type peers []peer

type peer struct {
	address netip.Addr
	node    *Node
}

func newPeers(nodes []*Node) (all peers) {
	for _, n := range nodes {
		for _, ip := range n.IP {
			all = append(all, peer{ip.Addr, n})
		}
	}
	slices.SortFunc(all, func(a, b peer) int { return a.address.Compare(b.address) })
	return all
}

func (all peers) within(network netip.Prefix) peers {
	start, _ := slices.BinarySearchFunc(all, network.Masked().Addr(), func(p peer, address netip.Addr) int {
		return p.address.Compare(address)
	})
	end := start
	for end < len(all) && network.Contains(all[end].address) {
		end++
	}
	return all[start:end]
}
