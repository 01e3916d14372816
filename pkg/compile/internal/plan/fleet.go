package plan

import (
	"sync"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/memo"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
)

// Fleet holds what is worked out once for all the nodes of a cluster.
type Fleet struct {
	// Manifests are the user's Kubernetes manifests, read and checked.
	Manifests []Manifest
	// AuditPolicy is the text of the API servers' policy, read and checked.
	AuditPolicy string

	memos sync.Map
}

// Manifest is one file of kubernetes.manifests.
type Manifest struct {
	Name, Contents string
	HoldsSecret    bool
	Images         []pods.Image
}

// Shared declares a result that is costly and the same on many nodes. Assign it to a package's variable:
// compute then sees the cluster and its key and never the node, so it cannot give one node another's result.
func Shared[K comparable, V any](compute func(*cluster.Cluster, K) V) func(*Plan, K) V {
	return func(p *Plan, key K) V {
		remembered, ok := p.Fleet.memos.Load(&compute)
		if !ok {
			c := p.Cluster
			fresh := memo.Of(256, func(key K) V { return compute(c, key) })
			remembered, _ = p.Fleet.memos.LoadOrStore(&compute, fresh)
		}
		return remembered.(func(K) V)(key)
	}
}

// PerCluster is Shared for a result that is the same on every node, such as one that reads them all.
func PerCluster[V any](compute func(*cluster.Cluster) V) func(*Plan) V {
	shared := Shared(func(c *cluster.Cluster, _ struct{}) V { return compute(c) })
	return func(p *Plan) V { return shared(p, struct{}{}) }
}
