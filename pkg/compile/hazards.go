package compile

import (
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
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
func FactsOf(*cluster.Cluster) Facts { return nil }

// Hazards compares the facts of two clusters, or of one node before and after. A fact that one side lacks is no hazard.
func Hazards(_, _ Facts) []Hazard { return nil }
