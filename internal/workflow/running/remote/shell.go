// Package remote runs scripts on nodes, through the user's own ssh.
package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// A Shell runs commands as root on one machine.
type Shell interface {
	// Run returns what the command printed. A command that fails gives an *ExitError,
	// and a connection that ends gives ErrLost.
	Run(ctx context.Context, c Command) ([]byte, error)
}

// A Command is a bash script that runs with errexit, nounset and pipefail, and with the node's programs on its PATH.
// All of it travels inside the connection, so none of it is on the command line of ssh or sudo.
// It runs in a subshell, so $$ is not its own. What it leaves running must let go of its stdout and stderr.
type Command struct {
	Script string
	// Args are $1, $2 and so on. A user's text goes here, and never into Script.
	Args  []string
	Input []byte
}

// Script returns the command that runs a script with arguments.
func Script(text string, args ...string) Command { return Command{Script: text, Args: args} }

// An ExitError is a command that ran and failed.
type ExitError struct {
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	if message := strings.TrimSpace(e.Stderr); message != "" {
		return message
	}
	return fmt.Sprintf("a command ended with exit code %d", e.Code)
}

// The ways in which a machine cannot be reached. Each error that wraps one also has ssh's own words.
var (
	ErrUnreachable = errors.New("it does not answer")
	ErrHostKey     = errors.New("its host key is not the expected one")
	ErrLogin       = errors.New("it refuses the login")
	ErrLost        = errors.New("the connection was lost")
)

// ErrSSH is a fault of this computer's ssh or its options, which no other machine will get past either.
var ErrSSH = errors.New("cannot use ssh, of which parbake needs OpenSSH 8.7 or later")
