// Package verify checks a whole merged config against what is known of the system
// that will boot it. Ignition's own validator knows nothing of that.
package verify

import (
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/compile/internal/verify/components"
	"github.com/parbake/parbake/pkg/compile/internal/verify/containers"
	"github.com/parbake/parbake/pkg/compile/internal/verify/disks"
	"github.com/parbake/parbake/pkg/compile/internal/verify/files"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/compile/internal/verify/network"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units"
	"github.com/parbake/parbake/pkg/diag"
)

// Config returns the problems of a config, each at the line of the snippet that causes it.
// It runs for every node, so a check takes whatever is costly to parse from the entries, which nodes share.
func Config(entries entry.List, p *plan.Plan, snippets []*snippet.Snippet) diag.List {
	c := merged.New(entries, p, snippets)
	files.Check(c)
	disks.Check(c)
	units.Check(c)
	network.Check(c)
	containers.Check(c)
	components.Check(c)
	components.CheckEtcd(c)
	if !c.Problems.HasErrors() {
		checkSchema(c)
	}
	return c.Problems
}

// Cluster returns the problems of settings that are the same on every node.
func Cluster(c *cluster.Cluster) diag.List {
	return slices.Concat(components.Settings(c), components.Keys(c), components.EtcdFlags(c))
}
