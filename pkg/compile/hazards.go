package compile

import (
	"cmp"
	"slices"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Facts are the values that decide how a change can be rolled out, by their names in /etc/parbake/node.json.
type Facts = record.Facts

// A Hazard is a change that a running cluster does not survive.
type Hazard struct {
	Fact     record.Fact
	Topic    string
	Old, New string
	// Message says what breaks, and what to do instead.
	Message string
}

// FactsOf returns all that the nodes of a cluster must agree on. The authorities are those that its lock names.
func FactsOf(c *cluster.Cluster) Facts {
	facts := Facts{}
	for _, invariant := range invariants() {
		if value := invariant.Of(c); value != "" {
			facts[invariant.Fact] = value
		}
	}
	addTrust(facts, c.Lock)
	return facts
}

// Hazards compares the facts of two clusters, or of one node before and after.
// A fact that one side lacks is no hazard, unless its concern judges the change itself.
func Hazards(before, after Facts) (hazards []Hazard) {
	for _, invariant := range slices.Concat(invariants(), trustInvariants(before)) {
		message := judge(invariant, before, after)
		if message == "" {
			continue
		}
		hazards = append(hazards, Hazard{
			Fact:    invariant.Fact,
			Topic:   invariant.Topic,
			Old:     cmp.Or(before[invariant.Fact], "none"),
			New:     cmp.Or(after[invariant.Fact], "none"),
			Message: message,
		})
	}
	return hazards
}

// judge says what the change of one fact breaks, or nothing.
func judge(invariant *plan.Invariant, before, after Facts) string {
	from, to := before[invariant.Fact], after[invariant.Fact]
	switch {
	case from == to:
		return ""
	case invariant.Judge != nil:
		return invariant.Judge(before, after)
	case from == "" || to == "":
		return ""
	case invariant.Allows != nil && invariant.Allows(from, to):
		return ""
	}
	return invariant.Breaks
}

func invariants() (all []*plan.Invariant) {
	for _, concern := range concerns {
		all = append(all, concern.Invariants...)
	}
	return all
}
