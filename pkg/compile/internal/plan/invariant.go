package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
)

// An Invariant is a value that the nodes of a running cluster have agreed on. diff warns of a change to it.
type Invariant struct {
	Fact record.Fact
	// Topic names it in a sentence, such as "the pod network".
	Topic string
	// Breaks says what a change breaks, and what to do instead.
	Breaks string
	// Of reads it from a cluster file. It is empty for a cluster that has no such thing.
	Of func(*cluster.Cluster) string
	// Allows, if set, lets some changes pass.
	Allows func(before, after string) bool
	// Judge, if set, stands for Breaks and Allows. It sees all facts, and is asked even if one side lacks this one.
	// It returns nothing for a harmless change.
	Judge func(before, after record.Facts) string
}

// StartAnew ends the text of a change that no roll-out survives.
const StartAnew = "; build a new cluster and move the workloads"

var valueOf = Shared(func(c *cluster.Cluster, invariant *Invariant) string { return invariant.Of(c) })

// Uses notes in the node's record that its config depends on these values.
func (p *Plan) Uses(invariants ...*Invariant) {
	for _, invariant := range invariants {
		if value := valueOf(p, invariant); value != "" {
			p.Facts[invariant.Fact] = value
		}
	}
}

// Distinct writes the values that nodes have as a fact: sorted, each once, with commas between them.
func Distinct(nodes []*cluster.Node, value func(*cluster.Node) string) string {
	values := map[string]bool{}
	for _, n := range nodes {
		values[value(n)] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(values)), ",")
}

// OneMinorUp allows new versions that are at most one minor ahead of every old one, unless all fall behind one.
func OneMinorUp(before, after string) bool {
	oldMinors := minors(before)
	newest := slices.Max(minors(after))
	return newest <= slices.Min(oldMinors)+1 && newest >= slices.Max(oldMinors)
}

func minors(versions string) (all []int) {
	for text := range strings.SplitSeq(versions, ",") {
		var v cluster.Version
		_ = v.UnmarshalText([]byte(text)) // one that cannot be read counts as far from any other
		all = append(all, v.Minor)
	}
	return all
}
