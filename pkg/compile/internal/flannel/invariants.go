package flannel

import (
	"fmt"
	"net/netip"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Invariants are what all that run flanneld must agree on.
// The pod network and its shares hold with another network plugin too.
var Invariants = []*plan.Invariant{podNetwork, nodePrefix, mode, transport, etcdPrefix}

var podNetwork = &plan.Invariant{
	Fact:   record.PodNetwork,
	Topic:  "the pod network",
	Breaks: "nodes keep their leases in the old one, and old and new cannot reach each other" + plan.StartAnew,
	Of:     func(c *cluster.Cluster) string { return plan.Join(PodNetworks(c), ",") },
}

// PodNetworks returns the IPv4 network of pods, and with dual stack their IPv6 network.
func PodNetworks(c *cluster.Cluster) []netip.Prefix {
	if c.Network.DualStack() {
		return []netip.Prefix{c.Network.Pods, c.Network.PodsV6}
	}
	return []netip.Prefix{c.Network.Pods}
}

var nodePrefix = &plan.Invariant{
	Fact:   record.NodePrefix,
	Topic:  "each node's share of the pod network",
	Breaks: "new shares overlap those that are handed out" + plan.StartAnew,
	Of: func(c *cluster.Cluster) string {
		if c.Network.DualStack() {
			return fmt.Sprintf("/%d,/%d", c.Network.NodePrefix, c.Network.NodePrefixV6)
		}
		return fmt.Sprintf("/%d", c.Network.NodePrefix)
	},
}

var mode = &plan.Invariant{
	Fact:   record.FlannelMode,
	Topic:  "flannel.mode",
	Breaks: "old and new nodes share no container network" + plan.StartAnew,
	Of:     func(c *cluster.Cluster) string { return string(c.Flannel.Mode) },
}

var transport = &plan.Invariant{
	Fact:   record.FlannelTransport,
	Topic:  "flannel's transport",
	Breaks: "containers on old and new nodes cannot reach each other until all nodes have it; plan for an outage",
	Of: func(c *cluster.Cluster) string {
		f := c.Flannel
		switch {
		case f.Mode == cluster.FlannelNone:
			return ""
		case f.Backend == cluster.VXLAN:
			return fmt.Sprintf("%s VNI %d port %d", f.Backend, f.VNI, f.Port)
		case f.Backend == cluster.WireGuard:
			return fmt.Sprintf("%s port %d", f.Backend, f.Port)
		}
		return string(f.Backend)
	},
}

var etcdPrefix = &plan.Invariant{
	Fact:   record.FlannelEtcdPrefix,
	Topic:  "flannel.etcdPrefix",
	Breaks: "new nodes do not see the old nodes' leases, and take the same subnets" + plan.StartAnew,
	Of: func(c *cluster.Cluster) string {
		if c.Flannel.Mode != cluster.FlannelDocker {
			return ""
		}
		return c.Flannel.EtcdPrefix
	},
}
