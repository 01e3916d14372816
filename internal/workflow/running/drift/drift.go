// Package drift holds a running node against its config.
//
// Its law is that after Mend's change, each path that parbake owns or used to own is as on a node that has just been
// booted from the config. So it works out a goal for each such path, from what Ignition's files stage and the first
// boot's presets would do, and compares the goal with what the node has. Source: internal/exec in Ignition 2.24.0.
package drift

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
)

// A Difference is one thing in which a node differs from its config. It holds no secret.
type Difference struct {
	// Name is a path, or a word such as user:core, kernelArguments, storage or osRelease.
	Name string `json:"name"`
	// How is missing, changed or unwanted.
	How How `json:"how"`
	// Detail says more, such as "mode 0644, not 0600".
	Detail string        `json:"detail,omitempty"`
	Effect record.Effect `json:"effect"`
}

// How is the way in which something differs.
type How string

// The ways.
const (
	Missing  How = "missing"
	Changed  How = "changed"
	Unwanted How = "unwanted"
)

// Differences are sorted by name.
type Differences []Difference

// Effect returns the least that it takes to remove them all. It is empty if there are none.
func (all Differences) Effect() (effect record.Effect) {
	for _, d := range all {
		effect = record.Harsher(effect, d.Effect)
	}
	return effect
}

// Compare returns what differs. Found must be what Inspect returned for the same config.
func Compare(wanted *Wanted, found *Found) Differences {
	return differences(compare(wanted, found).steps)
}

// differences leaves out the bookkeeping that follows from other changes, unless nothing else differs.
func differences(steps []step) (all Differences) {
	onlyBookkeeping := !slices.ContainsFunc(steps, func(s step) bool { return !s.bookkeeping })
	for _, s := range steps {
		if onlyBookkeeping || !s.bookkeeping {
			all = append(all, s.Difference)
		}
	}
	slices.SortStableFunc(all, func(a, b Difference) int { return strings.Compare(a.Name, b.Name) })
	return all
}
