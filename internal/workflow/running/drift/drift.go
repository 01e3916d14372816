// Package drift holds a running node against its config.
package drift

import (
	"context"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// Wanted is what a first boot makes of a config. It holds the node's keys, so it is kept for one node at a time.
type Wanted struct {
	Node   *cluster.Node
	Record *record.Record
}

// Want decodes a node's config.
func Want(c *cluster.Cluster, n *cluster.Node, config *compile.Config) (*Wanted, error) {
	panic("unwritten")
}

// Found is what a node has. It holds no contents of files.
type Found struct {
	// Record is that of the node's config. For a node of the first release it is made up, and has no digest.
	Record *record.Record
}

// Inspect looks at each path that the config owns, and each that the node's own config does. It writes nothing.
func Inspect(ctx context.Context, node remote.Shell, wanted *Wanted) (*Found, error) {
	panic("unwritten")
}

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

// Compare returns what differs.
func Compare(wanted *Wanted, found *Found) Differences { panic("unwritten") }

// Mend returns the change that makes the node as wanted, with its handlers, and with Reboot set if it needs one.
// It fails if that takes a re-image. The caller sets the timeout and the note.
func Mend(wanted *Wanted, found *Found, options MendOptions) (*transaction.Change, error) {
	panic("unwritten")
}

// MendOptions are what only the whole cluster tells.
type MendOptions struct {
	// EtcdStays keeps etcd's new programs through a revert. Once the last member has a new minor, so has the cluster.
	EtcdStays bool
}
