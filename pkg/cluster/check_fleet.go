package cluster

import (
	"cmp"
	"net/netip"
)

// claims records which node first took each name or address.
type claims[T comparable] struct {
	*loader
	first map[T]claim
}

type claim struct {
	node *Node
	key  string
}

func newClaims[T comparable](l *loader) claims[T] {
	return claims[T]{loader: l, first: make(map[T]claim, len(l.Nodes))}
}

func (c claims[T]) take(n *Node, key string, value T, remedy string) {
	var missing T // what a key holds if it is absent or did not parse
	if value == missing {
		return
	}
	first, taken := c.first[value]
	if !taken {
		c.first[value] = claim{node: n, key: key}
		return
	}
	line := first.node.doc.Nearest(first.key).Pos().Line
	c.errorf(n.doc, key, "%v is already used by %s (line %d); %s", value, first.node.Name, line, remedy)
}

// checkFleet makes the checks that need more than one node.
func (l *loader) checkFleet() {
	if len(l.Nodes) == 0 {
		l.errorf(l.doc, "nodes", "there is no machine to build for; add a node or a pool, like \"nodes: [{name: w1}]\"")
	}
	l.checkUnique()
	l.checkMTUs()
	l.checkSharedSegment()
	l.checkExtraNetworks()
}

// checkUnique refuses a name, an address or a network card that two nodes claim.
func (l *loader) checkUnique() {
	names := newClaims[string](l)
	addresses := newClaims[netip.Addr](l)
	macs := newClaims[MAC](l)
	for _, n := range l.Nodes {
		names.take(n, "name", n.Name, "give each node and pool its own name")
		for i, ip := range n.IP {
			addresses.take(n, item("ip", i), ip.Addr, "give each node its own address")
		}
		if addresses.first[n.AccessIP].node != n {
			addresses.take(n, "accessIP", n.AccessIP, "peers could not tell the two apart")
		}
		for i, mac := range n.MAC {
			macs.take(n, item("mac", i), mac, "a network card belongs to one machine")
		}
		if n.Pool {
			continue
		}
		for _, c := range n.Connections() {
			takeCards(macs, n, c)
		}
		for _, c := range n.ExtraConnections() {
			for i, ip := range c.IP {
				addresses.take(n, item(c.Key("ip"), i), ip.Addr, "give each node its own address on each link")
			}
		}
	}
}

// takeCards claims the cards that a connection names by MAC address. The node's own mac may list them too.
func takeCards(macs claims[MAC], n *Node, c Connection) {
	if macs.first[c.MAC].node != n {
		macs.take(n, c.Key("mac"), c.MAC, "a network card belongs to one machine, so give each node's own")
	}
	for i, member := range c.Bond.Cards() {
		if macs.first[member.MAC].node != n {
			macs.take(n, item(c.Key("bond.members"), i), member.MAC,
				"a card cannot be in two bonds, so list each node's own, or list them by name")
		}
	}
}

// checkMTUs refuses an overlay whose nodes disagree, since large packets between them would vanish.
func (l *loader) checkMTUs() {
	var overlay []*Node
	count := map[int]int{}
	var usual *Node
	mtu := func(n *Node) int { return cmp.Or(n.Link.MTU, EthernetMTU) }
	for _, n := range l.Nodes {
		if n.RunsFlannel() && !n.Skips(ConcernNetwork) && !l.failed[n.Source("link.mtu")] {
			overlay = append(overlay, n)
			count[mtu(n)]++
			if usual == nil || count[mtu(n)] > count[mtu(usual)] {
				usual = n
			}
		}
	}
	for _, n := range overlay {
		if mtu(n) != mtu(usual) {
			at := n
			if n.Link.MTU == 0 {
				at = usual
			}
			l.errorf(at.doc, "link.mtu",
				"%s has MTU %d and %s has %d, so large packets between them would be lost; "+
					"set one link.mtu for the whole cluster",
				n.Name, mtu(n), usual.Name, mtu(usual))
		}
	}
}

// checkSharedSegment refuses host-gw across a router, where its next hops are out of reach.
func (l *loader) checkSharedSegment() {
	if l.Flannel.Backend != HostGW {
		return
	}
	var first *Node
	var segment netip.Prefix
	for _, n := range l.Nodes {
		if !n.RunsFlannel() || n.Flannel != (NodeFlannel{}) {
			continue
		}
		for _, static := range n.StaticAddresses() {
			if static.Addr() != n.IPv4() {
				continue
			}
			if first == nil {
				first, segment = n, static.Masked()
			} else if !segment.Contains(static.Addr()) {
				l.errorf(l.doc, "flannel.backend",
					"host-gw needs all nodes in one network, but %s is in %s and %s is in %s; "+
						"use vxlan with directRouting",
					first.Name, segment, n.Name, static.Masked())
			}
		}
	}
}
