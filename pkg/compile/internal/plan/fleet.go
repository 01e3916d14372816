package plan

import "sync"

// Fleet holds what is worked out once for all the nodes of a cluster.
type Fleet struct {
	// Manifests are the user's Kubernetes manifests, read and checked.
	Manifests []Manifest

	shared sync.Map
}

// Manifest is one file of kubernetes.manifests.
type Manifest struct {
	Name, Contents string
	HoldsSecret    bool
}

// Once returns what compute gives, computing it once a cluster for each key. It is
// for text that is costly and the same on many nodes, or that reads every node.
func Once[T any](p *Plan, key any, compute func() T) T {
	once, ok := p.Fleet.shared.Load(key)
	if !ok {
		once, _ = p.Fleet.shared.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() T)()
}
