package transaction

import (
	"context"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// Phase is how far a transaction has come.
type Phase string

// The phases.
const (
	// None is a node with no transaction.
	None Phase = ""
	// Staged has all new files on the node, and none in use.
	Staged Phase = "staged"
	// Switching covers the edits, the actions, and the handlers or the reboot.
	Switching Phase = "switching"
	// Trial runs the new config, and awaits its confirmation.
	Trial Phase = "trial"
	// Reverting is on its way back, which may take a reboot.
	Reverting Phase = "reverting"
	// Reverted has the old config again. The next Stage, or Forget, clears it.
	Reverted Phase = "reverted"
)

// State is what a node knows of its changes.
type State struct {
	Phase    Phase
	From, To string
	Note     []byte
	// Reason says why the node reverts or has reverted, with the last lines of what failed.
	Reason string
	// Superseded are the digests of the configs that the node has had, and has moved on from.
	Superseded []string
}

// Read returns a node's state, and writes nothing.
func Read(ctx context.Context, node remote.Shell) (*State, error) { panic("unwritten") }

// Stage puts a change on a node, and uses none of it. If it fails, as on a full disk, the node is as it was.
// It replaces a transaction that is Staged or Reverted, and refuses in any other phase.
func Stage(ctx context.Context, node remote.Shell, change *Change) error { panic("unwritten") }

// Switch has the node carry out what is staged. The node does so by itself, whatever becomes of the connection.
func Switch(ctx context.Context, node remote.Shell) error { panic("unwritten") }

// Await returns the state once it is neither Switching nor Reverting, or else after patience.
func Await(ctx context.Context, node remote.Shell, patience time.Duration) (*State, error) {
	panic("unwritten")
}

// Confirm ends a Trial of the config with that digest. It fails if the node has begun to revert.
func Confirm(ctx context.Context, node remote.Shell, digest string) error { panic("unwritten") }

// Revert has the node go back now, by itself.
func Revert(ctx context.Context, node remote.Shell, reason string) error { panic("unwritten") }

// Forget clears a transaction that is Staged or Reverted.
func Forget(ctx context.Context, node remote.Shell) error { panic("unwritten") }
