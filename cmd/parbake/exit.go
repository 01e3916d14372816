package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/pkg/project"
)

// The exit codes.
const (
	exitRefused = 1
	exitUsage   = 2
)

// exitError ends the program with a code, once the cause has been printed.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// usageError is a mistake on the command line that only a command itself can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// execute runs the command, says why it failed, and returns the exit code.
func (a *app) execute(ctx context.Context, root *cobra.Command) int {
	cmd, err := root.ExecuteContextC(ctx)
	code, explained := errors.AsType[exitError](err)
	_, refused := errors.AsType[*project.Error](err)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil || explained:
	case refused:
		code = exitRefused // the project has reported why
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		a.fail(stopped(ctx))
		code = troubleCode(cmd)
	case misused || !a.started:
		fmt.Fprintf(a.stderr, "parbake: %s\n", redact.Message(err.Error()))
		fmt.Fprintf(a.stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
		code = exitUsage
	default:
		a.fail(err)
		code = exitRefused
	}
	a.flushProblems()
	return int(code)
}
