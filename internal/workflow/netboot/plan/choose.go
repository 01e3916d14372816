package plan

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/project"
)

// Options choose the nodes.
type Options struct {
	// Nodes names the nodes and pools. With none, the plan is for all of them.
	Nodes []string
	// ExposeControlPlane admits configs that hold the key of an authority.
	ExposeControlPlane bool
	// EveryPool admits pools that list no MAC, for a site that sends machines to them itself.
	EveryPool bool
	// AdoptInto, if set, names the pool that takes unknown machines.
	AdoptInto string
}

// A choice is the nodes that Options name.
type choice struct {
	nodes []*cluster.Node
	// adoptInto is one of nodes, or nil.
	adoptInto *cluster.Node
}

func choose(p *project.Project, opts Options) (choice, error) {
	nodes, err := p.Nodes(opts.Nodes...)
	if err != nil || opts.AdoptInto == "" {
		return choice{nodes: nodes}, err
	}
	pool, err := p.Node(opts.AdoptInto)
	if err != nil {
		return choice{}, err
	}
	if !pool.Pool {
		return choice{}, fmt.Errorf("--adopt-into needs a pool, and %s is a node", pool.Name)
	}
	if !slices.Contains(nodes, pool) {
		nodes = append(nodes, pool)
	}
	return choice{nodes: nodes, adoptInto: pool}, nil
}

// others returns the nodes of the cluster that were not chosen.
func (chosen choice) others(c *cluster.Cluster) []*cluster.Node {
	isChosen := map[*cluster.Node]bool{}
	for _, n := range chosen.nodes {
		isChosen[n] = true
	}
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *cluster.Node) bool { return isChosen[n] })
}
