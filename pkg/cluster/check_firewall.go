package cluster

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	firewallKey = "host.firewall"
	allowKey    = firewallKey + ".allow"
)

// interfacePattern is a name that Linux takes and nft can quote, or the start of one.
var interfacePattern = regexp.MustCompile(`^([\w.-]{1,15}|[\w.-]{1,14}\*)$`)

func (l *loader) checkFirewalls() {
	var guarded []*Node
	for _, n := range l.Nodes {
		// With a value missing, the checks would blame the rest.
		if n.Host.Firewall != nil && !l.hasFailed(n.doc.Get(firewallKey)) {
			guarded = append(guarded, n)
		}
	}
	for _, n := range guarded {
		l.checkOpenings(n)
		l.checkFirewallInterfaces(n)
		l.checkSSHIsOpen(n)
		l.adviseOnPluginPorts(n)
		l.adviseOnEndpointAccess(n)
	}
	l.checkOpenedLinks(guarded)
	l.checkNodesGetThrough(guarded)
}

// hasFailed reports whether a value, or any below it, has an error.
func (l *loader) hasFailed(v *yamldoc.Value) bool {
	return l.failed[v.Pos()] || l.failed[v.KeyPos()] || slices.ContainsFunc(v.Items, l.hasFailed)
}

func (l *loader) checkOpenings(n *Node) {
	f := n.Host.Firewall
	for i, o := range f.Allow {
		doc := n.openingDoc(i)
		switch {
		case len(o.Ports) == 0:
			l.errorf(doc, "", "this opens nothing; add the ports, like \"ports: [9100]\" or \"ports: all\"")
		case len(o.From) == 0 && doc.Field("from") != nil:
			l.errorf(doc, "from", "this names no caller; list some, or remove the key to let everyone in")
		case o.Link == "" && doc.Field("link") != nil:
			l.errorf(doc, "link", "this names no link; name one, or remove the key to open every link")
		case len(f.Trusted) == 0 && slices.Contains(o.From, Caller{Trusted: true}):
			l.errorf(doc, "from", "no network is trusted; list some in host.firewall.trusted")
		case len(o.From) > 0 || o.Link != "":
		case slices.Contains(o.Ports, Traffic{Protocol: AllTraffic}):
			l.errorf(doc, "", "this opens every port to everyone; add from or link, or remove the firewall")
		case n.RunsFlannel() && l.Flannel.Backend == VXLAN && o.covers("udp", uint16(l.Flannel.Port)):
			l.advisef(rule.FirewallExposesOverlay, doc, "",
				"this opens %d/udp to everyone, and VXLAN has no authentication; leave that port out", l.Flannel.Port)
		}
	}
}

// openingDoc returns an item of allow as it is written, also where a single one stands for the list.
func (n *Node) openingDoc(i int) *yamldoc.Value { return n.doc.Get(allowKey).Elements()[i] }

func (o Opening) covers(protocol string, port uint16) bool {
	return slices.ContainsFunc(o.Ports, func(t Traffic) bool { return t.Covers(protocol, port) })
}

func (l *loader) checkFirewallInterfaces(n *Node) {
	l.checkEach(n.doc, firewallKey+".openInterfaces", n.Host.Firewall.OpenInterfaces, interfacePattern.MatchString,
		"an interface; write a name of up to 15 characters, like wg0, or the start of one, like \"cali*\"")
	for _, c := range n.Connections() {
		if !n.InKubernetes() && strings.HasPrefix(c.Device(), "br-") {
			l.errorf(n.doc, c.Key("interface"), "the firewall would take %s for a network of Docker's, "+
				"and let in all that comes from it; use a name that does not start with br-", c.Device())
		}
	}
}

// checkOpenedLinks refuses a link that none of the nodes with that opening has.
func (l *loader) checkOpenedLinks(guarded []*Node) {
	used := map[diag.Position]bool{}
	names := map[string]bool{}
	for _, n := range guarded {
		for name := range n.Links {
			names[name] = true
		}
		for i, o := range n.Host.Firewall.Allow {
			if _, has := n.Links[o.Link]; has {
				used[n.openingDoc(i).Pos()] = true
			}
		}
	}
	for _, n := range guarded {
		for i, o := range n.Host.Firewall.Allow {
			doc := n.openingDoc(i)
			if o.Link == "" || used[doc.Pos()] {
				continue
			}
			used[doc.Pos()] = true // one message is enough
			remedy := "define it in links"
			if len(names) > 0 && !names[o.Link] {
				remedy = yamldoc.Suggest(o.Link, slices.Sorted(maps.Keys(names)))
			}
			l.errorf(doc, "link", "no node with this firewall has the link %q; %s", o.Link, remedy)
		}
	}
}

// checkSSHIsOpen refuses a firewall that would leave a node with no way in, unless the file says that it is meant.
func (l *loader) checkSSHIsOpen(n *Node) {
	f := n.Host.Firewall
	if !f.TrustsSSH() || slices.ContainsFunc(f.Allow, Opening.admitsOperator) {
		return
	}
	const remedy = "list where you connect from in host.firewall.trusted, or write \"ssh: false\" if that is meant"
	isV4 := func(s Subnet) bool { return s.Addr().Is4() }
	switch {
	case len(f.Trusted) == 0:
		l.errorf(n.doc, firewallKey+".trusted", "this firewall shuts everyone out of SSH on %s; %s", n.Name, remedy)
	case n.IPv4().IsValid() && !n.IPv6().IsValid() && !slices.ContainsFunc(f.Trusted, isV4):
		l.errorf(n.doc, firewallKey+".trusted",
			"only IPv6 is trusted and %s has only IPv4 in its ip, which shuts everyone out of SSH; %s", n.Name, remedy)
	}
}

// admitsOperator reports whether SSH opens to more than the nodes, or than a link that is open for other reasons.
func (o Opening) admitsOperator() bool {
	if slices.Contains(o.Ports, Traffic{Protocol: AllTraffic}) && o.Link != "" {
		return false
	}
	isOutsider := func(c Caller) bool { return !c.Nodes }
	return o.covers("tcp", SSHPort) && (len(o.From) == 0 || slices.ContainsFunc(o.From, isOutsider))
}

func (l *loader) adviseOnPluginPorts(n *Node) {
	isAlone := len(l.Nodes) == 1 && !n.Pool
	if l.Flannel.Mode != FlannelNone || !n.InKubernetes() || isAlone {
		return
	}
	forNodes := func(o Opening) bool { return slices.Contains(o.From, Caller{Nodes: true}) }
	if !slices.ContainsFunc(n.Host.Firewall.Allow, forNodes) {
		l.advisef(rule.FirewallBlocksPlugin, n.doc, allowKey,
			"parbake does not know the ports of your network plugin, so they are closed; "+
				"add them to allow, like {ports: [8472/udp, 4240], from: nodes} for Cilium")
	}
}

func (l *loader) adviseOnEndpointAccess(n *Node) {
	balancer, err := netip.ParseAddr(l.Kubernetes.Endpoint.Host)
	if err != nil || balancer == l.Kubernetes.VIP || !n.Has(RoleControlPlane) {
		return
	}
	f := n.Host.Firewall
	// Whoever has opened the port has thought of who needs it.
	opensAPI := func(o Opening) bool { return o.Link == "" && o.covers("tcp", APIServerPort) }
	if slices.ContainsFunc(f.Allow, opensAPI) || holds(f.TrustedNetworks(), balancer) {
		return
	}
	if !holds(n.NodeNetworks(), balancer) {
		l.advisef(rule.FirewallBlocksEndpoint, l.doc, "kubernetes.endpoint",
			"the control plane's firewall drops connections from %[1]s; "+
				"add the addresses that the load balancer connects from to allow, like {ports: %[2]d, from: %[1]s}",
			balancer, APIServerPort)
	}
}

func holds(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}
