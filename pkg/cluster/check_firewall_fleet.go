package cluster

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
)

const nodeNetworksKey = firewallKey + ".nodeNetworks"

// checkNodesGetThrough refuses a fleet in which one node's firewall would drop another node's packets.
func (l *loader) checkNodesGetThrough(guarded []*Node) {
	// Most nodes admit the same networks, so a large fleet takes few passes.
	alike := map[string]int{}
	for _, n := range guarded {
		// Kubernetes' etcd is called only by the control plane, which every firewall admits.
		if !n.RunsContainers() && l.Flannel.Mode != FlannelDocker {
			continue
		}
		networks := n.NodeNetworks()
		key := fmt.Sprint(networks, n.Host.Firewall.NodeNetworks)
		// The second pass is for the node that made the first, as a caller.
		if alike[key]++; alike[key] > 2 {
			continue
		}
		for _, caller := range l.Nodes {
			if (caller != n || n.Pool) && !l.checkAdmits(n, networks, caller) {
				break
			}
		}
	}
}

// checkAdmits reports whether the firewall of n lets a node in.
func (l *loader) checkAdmits(n *Node, networks []netip.Prefix, caller *Node) bool {
	if l.failed[caller.Source("ip")] || l.failed[caller.Source("ip.0")] {
		return true
	}
	listed := n.Host.Firewall.NodeNetworks
	v4, v6 := caller.AccessAddress(), caller.IPv6()
	needsV6 := l.Network.DualStack() && caller.InKubernetes()
	switch {
	case !v4.IsValid() && !slices.ContainsFunc(listed, func(s Subnet) bool { return s.Addr().Is4() }):
		l.refuseUnknownAddress(n, caller, "an address")
	case needsV6 && !v6.IsValid() && !slices.ContainsFunc(listed, func(s Subnet) bool { return s.Addr().Is6() }):
		l.refuseUnknownAddress(n, caller, "an IPv6 address")
	case v4.IsValid() && !holds(networks, v4):
		l.refuseAddress(n, caller, v4)
	case needsV6 && v6.IsValid() && !holds(networks, v6):
		l.refuseAddress(n, caller, v6)
	default:
		l.adviseOnOverlayInterface(n, caller)
		return true
	}
	return false
}

func (l *loader) refuseUnknownAddress(n, caller *Node, what string) {
	l.errorf(caller.doc, "name",
		"%s gets %s at boot, so the firewall of %s cannot know it for a node; add the network that it comes from to %s",
		caller.Name, what, n.Name, nodeNetworksKey)
}

func (l *loader) refuseAddress(n, caller *Node, addr netip.Addr) {
	key, network := "accessIP", "its network"
	if i := slices.IndexFunc(caller.IP, func(ip Address) bool { return ip.Addr == addr }); i >= 0 {
		key = item("ip", i)
		if ip := caller.IP[i]; ip.IsStatic() && !n.Host.Firewall.ExcludeSubnets {
			network = ip.Prefix().Masked().String()
		}
	}
	l.errorf(caller.doc, key, "the firewall of %s would drop what %s sends from %s; add %s to %s",
		n.Name, caller.Name, addr, network, nodeNetworksKey)
}

// adviseOnOverlayInterface is for an overlay whose packets may come from an address that the file does not have.
func (l *loader) adviseOnOverlayInterface(n, caller *Node) {
	onOwnLink := caller.Flannel == NodeFlannel{} || caller.Flannel == NodeFlannel{Interface: caller.LinkName()}
	if onOwnLink || !caller.RunsFlannel() || len(n.Host.Firewall.NodeNetworks) > 0 {
		return
	}
	key := "flannel.interface"
	if caller.Flannel.Interface == "" {
		key = "flannel.interfaceRegex"
	}
	l.advisef(rule.FirewallBlocksOverlay, caller.doc, key,
		"the firewall knows nodes by their ip, and this interface may have another address; add its network to %s",
		nodeNetworksKey)
}
