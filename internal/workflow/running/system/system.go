// Package system changes what is no path of a config: accounts, kernel arguments and the release of the OS.
package system

import (
	"context"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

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

// Found is what a node has.
type Found struct {
	// FromMemory is set on a node that was booted live, and so forgets all at a reboot.
	FromMemory bool
}

// Inspect writes nothing. The record is the node's own.
func Inspect(ctx context.Context, node remote.Shell, wanted Wanted, own *record.Record) (*Found, error) {
	return &Found{}, nil
}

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

// Steps returns one step for each difference. The SSH keys of a user are a path, and not among them.
func Steps(wanted Wanted, found *Found) []Step { return nil }
