// Package system changes what is no path of a config: accounts, kernel arguments and the release of the OS.
package system

import (
	"slices"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
)

// Wanted is what a node is to have.
type Wanted struct {
	Cluster *cluster.Cluster
	Node    *cluster.Node
	Config  *ignition.Config
	Record  *record.Record
}

func (w Wanted) os() *platform.Facts { return platform.Of(w.Node.OS) }

// A Step removes one difference.
type Step struct {
	// Name is user:NAME, group:NAME, kernelArguments, osRelease, os, arch, storage or ignition.
	Name string
	// How is missing, changed or unwanted.
	How    string
	Detail string
	Effect record.Effect

	// These go into the transaction. A step that takes a re-image has none.
	Prepare []remote.Command
	Edits   []transaction.Edit
	Actions []transaction.Action
}

const (
	missing  = "missing"
	changed  = "changed"
	unwanted = "unwanted"
)

// Steps returns one step for each difference. The SSH keys of a user are a path, and not among them.
// The steps belong in one transaction, in this order.
func Steps(wanted Wanted, found *Found) []Step {
	if steps := machineSteps(wanted, found); len(steps) > 0 {
		return steps // nothing else of another system can be compared
	}
	return slices.Concat(firstBootSteps(wanted, found), accountSteps(wanted, found), bootSteps(wanted, found))
}
