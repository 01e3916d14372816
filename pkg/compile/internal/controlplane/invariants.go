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
	{
		Fact:  record.APIEndpoint,
		Topic: "the API endpoint",
		Breaks: "old nodes go on dialling the old one; " +
			"keep it reachable, and in kubernetes.certSANs, until all are re-imaged",
		Of: func(c *cluster.Cluster) string {
			if !c.RunsKubeadm() {
				return ""
			}
			return c.APIEndpoint().String()
		},
	},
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
