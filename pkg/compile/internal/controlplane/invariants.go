package controlplane

import (
	"net/netip"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

var invariants = []*plan.Invariant{
	{
		Fact:   record.ServiceNetwork,
		Topic:  "the Service network",
		Breaks: "existing Services, the API's and DNS among them, keep their old addresses" + plan.StartAnew,
		Of: func(c *cluster.Cluster) string {
			if c.Flannel.Mode == cluster.FlannelDocker {
				return ""
			}
			return plan.Join(serviceNetworks(c), ",")
		},
	},
	endpoint,
	floatingAddress,
	serviceProxy,
	{
		Fact:   record.ControlPlaneVersion,
		Topic:  "Kubernetes",
		Breaks: "a control plane can only move up, by one minor version; roll out each minor in turn",
		Of: func(c *cluster.Cluster) string {
			return plan.Distinct(c.ControlPlane(), func(n *cluster.Node) string {
				return n.Kubernetes.Version.String()
			})
		},
		Allows: plan.OneMinorUp,
	},
}

func serviceNetworks(c *cluster.Cluster) []netip.Prefix {
	if c.Network.DualStack() {
		return []netip.Prefix{c.Network.Services, c.Network.ServicesV6}
	}
	return []netip.Prefix{c.Network.Services}
}
