package compile

import (
	"cmp"
	"slices"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/needs"
)

// Download is a file that a node downloads: its Name, URL, ChecksumURL, and Path in a mirror and in the lock.
type Download = catalog.Download

// Needs is what a cluster's nodes take from the network. Each list is sorted, and has no repeats.
type Needs struct {
	Downloads []Download
	Images    []string
}

// NeedsOf asks every concern on every node what it needs. It reads no secret and no snippet.
func NeedsOf(c *cluster.Cluster) Needs {
	var all []Download
	for _, n := range c.Nodes {
		all = append(all, needs.For(c, n)...)
	}
	slices.SortFunc(all, func(a, b Download) int { return cmp.Compare(a.Path, b.Path) })
	return Needs{slices.CompactFunc(all, func(a, b Download) bool { return a.Path == b.Path }), needs.Images(c)}
}
