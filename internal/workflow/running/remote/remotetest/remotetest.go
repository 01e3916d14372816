// Package remotetest has shells for tests.
package remotetest

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"slices"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// Func is a shell that answers each command itself.
type Func func(remote.Command) ([]byte, error)

// Run implements remote.Shell.
func (f Func) Run(_ context.Context, c remote.Command) ([]byte, error) { return f(c) }

// Local runs each command with this computer's bash, behind a prefix such as chroot DIR.
type Local struct {
	Prefix []string
	// Env replaces the test's environment, if it is set.
	Env []string
}

// Run implements remote.Shell.
func (l Local) Run(ctx context.Context, c remote.Command) ([]byte, error) {
	words := slices.Concat(l.Prefix, []string{"bash", "-euo", "pipefail", "-c", c.Script, "parbake"}, c.Args)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = l.Env
	cmd.Stdin = bytes.NewReader(c.Input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, &remote.ExitError{Code: exit.ExitCode(), Stderr: stderr.String()}
	}
	return out, err
}
