package transaction

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// Phase is how far a transaction has come.
type Phase string

// The phases.
const (
	// None is a node with no transaction.
	None Phase = ""
	// Staged has all new files on the node, and none in use.
	// With no To, it is what an interrupted Stage or Confirm has left: Stage or Forget clears it, and Switch refuses.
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

// IsInFlight reports whether the node has a change that it may yet take back.
func (p Phase) IsInFlight() bool { return p == Switching || p == Trial || p == Reverting }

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
func Read(ctx context.Context, node remote.Shell) (*State, error) {
	return readState(ctx, node, "report")
}

// Stage puts a change on a node, and uses none of it. If it fails, as on a full disk, the node is as it was.
// It replaces a transaction that is Staged or Reverted, and refuses in any other phase.
func Stage(ctx context.Context, node remote.Shell, change *Change) error {
	command, err := stageCommand(change)
	if err != nil {
		return err
	}
	_, err = node.Run(ctx, command)
	if exit, ok := errors.AsType[*remote.ExitError](err); ok {
		return &remote.ExitError{Code: exit.Code, Stderr: plainCause(exit.Stderr)}
	}
	return err
}

// plainCause leaves out what each program has made of a full disk.
func plainCause(stderr string) string {
	const full = "the disk is full"
	if at := strings.LastIndex(stderr, full); at >= 0 {
		cause, _, _ := strings.Cut(stderr[at:], "\n")
		return cause
	}
	if strings.Contains(stderr, "No space left on device") {
		stderr = full + ": " + stderr
	}
	return redact.Message(stderr)
}

// Switch has the node carry out what is staged. The node does so by itself, whatever becomes of the connection.
func Switch(ctx context.Context, node remote.Shell) error { return steer(ctx, node, "switch") }

// Await returns the state once it is neither Switching nor Reverting, or else after patience.
func Await(ctx context.Context, node remote.Shell, patience time.Duration) (*State, error) {
	hundredths := patience.Milliseconds() / 10
	return readState(ctx, node, "await", strconv.FormatInt(hundredths, 10))
}

// Confirm ends a Trial of the config with that digest. It fails if the node has begun to revert.
func Confirm(ctx context.Context, node remote.Shell, digest string) error {
	return steer(ctx, node, "confirm", digest)
}

// Revert has the node go back now, by itself. A node that is already on its way keeps its own reason.
func Revert(ctx context.Context, node remote.Shell, reason string) error {
	return steer(ctx, node, "revert", strings.ReplaceAll(reason, "\x00", ""))
}

// Forget clears a transaction that is Staged or Reverted.
func Forget(ctx context.Context, node remote.Shell) error { return steer(ctx, node, "forget") }

func steer(ctx context.Context, node remote.Shell, args ...string) error {
	_, err := node.Run(ctx, remote.Script(steerProgram, args...))
	return err
}

func readState(ctx context.Context, node remote.Shell, args ...string) (*State, error) {
	out, err := node.Run(ctx, remote.Script(readProgram, args...))
	if err != nil {
		return nil, err
	}
	fields := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	if len(fields) < 5 {
		return nil, fmt.Errorf("the node gave %q as the state of its changes", out)
	}
	state := &State{Phase: Phase(fields[0]), From: fields[1], To: fields[2], Superseded: fields[5:]}
	state.Reason = redact.Message(fields[4])
	if state.Note, err = base64.StdEncoding.DecodeString(fields[3]); err != nil {
		return nil, fmt.Errorf("the note of the node's change is damaged: %w", err)
	}
	switch state.Phase {
	case "none":
		state.Phase = None
	case "incomplete":
		state.Phase = Staged
	}
	return state, nil
}
