// Package plan is what a concern writes to: all that one node gets and needs, each item
// with the reason for it, the settings that shaped it, and what a change to it takes.
package plan

import (
	"slices"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
)

// A Concern is one part of a node, such as its resolver.
type Concern struct {
	// Add reads nothing but the plan's inputs, and does nothing on a node that the concern is not for.
	Add func(*Plan)
	// Handle declares what a running node does when the paths of the concern change. It is also called for a node that
	// has just lost them. A concern needs none if its units restart by the rules of dispatch.HandleUnits.
	Handle func(*Plan, *Handlers)
	// Invariants are the values of the concern that a running cluster cannot simply change.
	Invariants []*Invariant
}

// Inputs are all that a concern may read.
type Inputs struct {
	Cluster *cluster.Cluster
	Node    *cluster.Node
	OS      *platform.Facts
	Keys    Keys
	Values  *cluster.Values
	Fleet   *Fleet
}

// Plan is one node's config before it is translated.
type Plan struct {
	Inputs

	Items     []*Item
	Downloads []*Download
	Images    []*Image
	Ports     []*Port
	Facts     record.Facts

	// StaticPods has the images of the pods that snippets write, with what is wrong with each.
	StaticPods []pods.Image
	// BringsHostKey is set if the snippets give sshd a host key in place of the derived one.
	BringsHostKey bool
	// BootLine is set for a system that runs from memory, where Ignition stops at any change of kernel arguments.
	BootLine *BootLine
	// NoProxy is what the node reaches without its proxy, if it has one.
	NoProxy []string
	// HoldsKey is set once the node has a key or token that is derived from the cluster's seed.
	HoldsKey bool
	// HoldsAuthorityKey is set by a concern that hands the node control of the cluster.
	HoldsAuthorityKey bool

	spare []Item
}

const usualItems = 56

// BootLine is what the cluster file adds to the boot loader's line, and the setting that holds it.
type BootLine struct {
	Setting   string
	Arguments []string
}

// New returns the empty plan of a node.
func New(c *cluster.Cluster, n *cluster.Node, keys Keys, values *cluster.Values, fleet *Fleet) *Plan {
	return &Plan{
		Inputs: Inputs{Cluster: c, Node: n, OS: platform.Of(n.OS), Keys: keys, Values: values, Fleet: fleet},
		Items:  make([]*Item, 0, usualItems),
		Facts:  epochFacts(keys),
	}
}

// Has reports whether a concern has added an item at that path.
func (p *Plan) Has(path string) bool {
	return slices.ContainsFunc(p.Items, func(item *Item) bool { return item.Path == path })
}
