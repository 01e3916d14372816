package compile

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Download is a file that a node downloads: its Name, URL, ChecksumURL, and Path in a mirror and in the lock.
type Download = catalog.Download

// Needs is what a cluster's nodes take from the network. Each list is sorted, and has no repeats.
type Needs struct {
	Downloads []Download
	Images    []string
}

// NeedsOf asks every concern on every node what it needs. It reads no secret and no snippet.
// The images of the user's own manifests are not among them.
func NeedsOf(c *cluster.Cluster) Needs {
	values, _ := c.PublicValues() // New reports their problems, and no need depends on them
	fleet := &plan.Fleet{}

	var mu sync.Mutex
	downloads := map[string]Download{}
	images := map[string]bool{}
	forAll(len(c.Nodes), func(i int) {
		p := plan.New(c, c.Nodes[i], plan.Placeholders{}, values, fleet)
		planNode(p)

		mu.Lock()
		defer mu.Unlock()
		for _, d := range p.Downloads {
			download := d.Download
			// Nodes may take different programs from one archive.
			download.Members = union(downloads[d.Path].Members, d.Members)
			downloads[d.Path] = download
		}
		for _, image := range p.Images {
			images[image.Name] = true
		}
	})
	byPath := func(a, b Download) int { return cmp.Compare(a.Path, b.Path) }
	return Needs{
		Downloads: slices.SortedFunc(maps.Values(downloads), byPath),
		Images:    slices.Sorted(maps.Keys(images)),
	}
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
