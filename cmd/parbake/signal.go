package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/interrupt"
)

// untilSignal returns a context that the first signal ends, to ask for a clean stop. A second one is not caught.
func untilSignal() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// To catch it would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// stopped is the error of a command that a signal has ended.
func stopped(ctx context.Context) error { return fmt.Errorf("stopped: %w", context.Cause(ctx)) }

// run runs one command line and returns the exit code. Once ctx ends, it does not wait for a command that is stuck.
func (a *app) run(ctx context.Context, args []string) int {
	root := newRootCommand(a)
	root.SetArgs(args)

	// A command that is left behind still uses the app, so the last words come from another.
	type farewell struct {
		app  *app
		code exitError
	}
	accepted := make(chan farewell, 1)
	checkFlags := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		accepted <- farewell{&app{stdout: a.stdout, stderr: a.stderr, format: a.format}, troubleCode(cmd)}
		return checkFlags(cmd, args)
	}

	var code int
	if interrupt.Run(ctx, func(ctx context.Context) { code = a.execute(ctx, root) }) {
		return code
	}
	select {
	case last := <-accepted:
		last.app.fail(stopped(ctx))
		last.app.flushProblems()
		return int(last.code)
	default:
		return exitRefused
	}
}

// troubleCode is the exit code of a command that could not do its work.
func troubleCode(cmd *cobra.Command) exitError {
	if cmd.Name() == "diff" || cmd.Name() == "status" {
		return exitTrouble
	}
	return exitRefused
}
