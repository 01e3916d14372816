package kube

import (
	"hash/crc32"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
)

// ControlPlaneFor returns the control plane in the order in which a node tries it. The node's name
// picks the first, so that the fleet is spread over the API servers whatever other nodes it has.
func ControlPlaneFor(c *cluster.Cluster, n *cluster.Node) []*cluster.Node {
	all := c.ControlPlane()
	first := slices.Index(all, n)
	if first < 0 {
		first = int(crc32.ChecksumIEEE([]byte(n.Name)) % uint32(len(all)))
	}
	return slices.Concat(all[first:], all[:first])
}
