package firewall

import (
	"net/netip"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// A table holds the parts of firewall.nft that differ between nodes.
type table struct {
	*plan.Plan
	firewall     *cluster.Firewall
	nodeNetworks []netip.Prefix

	outside, inside, container, nodes, trusted, allowed chain
}

func rules(p *plan.Plan) string {
	t := &table{Plan: p, firewall: p.Node.Host.Firewall, nodeNetworks: p.Node.NodeNetworks()}
	t.admitContainers()
	t.sortOutsiders()
	t.openDeclared()
	for _, opening := range t.firewall.Allow {
		t.open(opening)
	}
	return sources.Fill(p, "firewall.nft",
		"@OUTSIDE@", t.outside.String(),
		"@INSIDE@", t.inside.String(),
		"@CONTAINER@", t.container.String(),
		"@NODES@", t.nodes.String(),
		"@TRUSTED@", t.trusted.String(),
		"@ALLOWED@", t.allowed.String(),
	)
}

// admitContainers knows a container by the link that its packets come from, where it can: an address can be forged.
func (t *table) admitContainers() {
	for _, name := range t.firewall.OpenInterfaces {
		t.inside.add(interfaceMatch(name), "accept")
	}
	for _, name := range containerLinks(t.Node) {
		t.inside.add(interfaceMatch(name), "goto container")
	}
	if t.Node.RunsContainers() && t.Cluster.Flannel.Mode == cluster.FlannelNone {
		t.inside.addFrom(t.pods(), "goto container")
	}
	if t.Node.RunsContainers() && (!t.Node.RunsFlannel() || flannel.Tunnel(t.Cluster) == "") {
		t.admitWithoutTunnel()
	}
	if t.Node.InKubernetes() && t.Cluster.Kubernetes.ProxyMode == cluster.ProxyIPVS {
		t.container.add("# IPVS makes each Service's address a local one.")
		t.container.addTo(t.services(), "accept")
	}
}

// containerLinks are the bridges and tunnels that flannel, Docker and Podman make.
func containerLinks(n *cluster.Node) []string {
	links := []string{"docker0", "br-*"}
	if n.InKubernetes() {
		links = []string{"cni0"}
	}
	if n.RunsFlannel() {
		links = append(links, "flannel*")
	}
	return append(links, "podman*")
}

// admitWithoutTunnel lets other nodes and their pods reach this node's pods over its own link.
// The bridge has an address among the pods', at which all of the node's ports would answer.
func (t *table) admitWithoutTunnel() {
	for _, pods := range t.pods() {
		callers := ofFamily(append(t.pods(), t.nodeNetworks...), pods.Addr().Is4())
		destination := addressMatches("daddr", []netip.Prefix{pods})[0]
		t.inside.addFrom(callers, destination, "fib daddr type != local accept")
	}
}

// sortOutsiders sends what comes from other machines to the chains that its address entitles it to.
func (t *table) sortOutsiders() {
	t.outside.addTo(slices.Concat(t.pods(), t.services()), "counter drop")
	t.outside.addFrom(t.nodeNetworks, "jump nodes")
	t.outside.addFrom(t.firewall.TrustedNetworks(), "jump trusted")
}

// openDeclared opens the ports of the cluster itself.
func (t *table) openDeclared() {
	if t.firewall.TrustsSSH() {
		t.trusted.add(portMatch("tcp", cluster.SSHPort, cluster.SSHPort), "accept")
	}
	for _, port := range t.Ports {
		match := portMatch(string(port.Protocol), port.First, port.Last)
		t.trusted.add(match, "accept")
		// Over IPv6 a caller may use an address that it made up from a router's advertisement.
		if len(port.Callers) == 0 || t.Node.Address().Is6() {
			t.nodes.add(match, "accept")
		} else {
			t.nodes.addFrom(originsOf(port.Callers), match, "accept")
		}
	}
}

func portMatch(protocol string, first, last uint16) string {
	return trafficMatch(cluster.Traffic{Protocol: protocol, Ports: cluster.PortRange{First: first, Last: last}})
}

func originsOf(nodes []*cluster.Node) (origins []netip.Prefix) {
	for _, n := range nodes {
		origins = append(origins, n.Origins()...)
	}
	return origins
}

// open adds an item of host.firewall.allow.
func (t *table) open(o cluster.Opening) {
	link, exists := t.linkMatch(o.Link)
	if !exists {
		return
	}
	for _, traffic := range o.Ports {
		rule := []string{link, trafficMatch(traffic), "accept"}
		if len(o.From) == 0 {
			t.allowed.add(rule...)
		}
		var networks []netip.Prefix
		for _, caller := range o.From {
			switch {
			case caller.Nodes:
				t.nodes.add(rule...)
			case caller.Trusted:
				t.trusted.add(rule...)
			default:
				networks = append(networks, caller.Network)
			}
		}
		t.allowed.addFrom(networks, rule...)
	}
}

// linkMatch matches what arrives on one of the node's links, or on any if the name is empty.
func (t *table) linkMatch(name string) (match string, exists bool) {
	for _, c := range t.Node.ExtraConnections() {
		switch {
		case c.Name != name:
		case c.Device() != "":
			return interfaceMatch(c.Device()), true
		default:
			// The VLANs on a card have its address too.
			return `iifname != "vlan*" ether daddr ` + c.MAC.String(), true
		}
	}
	return "", name == ""
}

func (t *table) pods() []netip.Prefix { return flannel.PodNetworks(t.Cluster) }

func (t *table) services() []netip.Prefix {
	if t.Cluster.Flannel.Mode == cluster.FlannelDocker {
		return nil
	}
	return valid(t.Cluster.Network.Services, t.Cluster.Network.ServicesV6)
}

func valid(networks ...netip.Prefix) []netip.Prefix {
	return slices.DeleteFunc(networks, func(network netip.Prefix) bool { return !network.IsValid() })
}
