package etcd

import (
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
)

// APIServerEndpoints returns the client URLs that an API server dials.
//
// Its client takes them in turn, and needs 10 s to give up each connection to a machine that has lost power.
// A floating address is to work again sooner, so there each API server keeps to the member beside it.
// Source: keepaliveTimeout in pkg/storage/storagebackend/factory/etcd3.go of k8s.io/apiserver.
func APIServerEndpoints(c *cluster.Cluster) []string {
	lacksMember := func(n *cluster.Node) bool { return !n.Has(cluster.RoleEtcd) }
	if !c.Kubernetes.VIP.IsValid() || slices.ContainsFunc(c.ControlPlane(), lacksMember) {
		return Endpoints(c)
	}
	return []string{url(loopback, clientPort)}
}
