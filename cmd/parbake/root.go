package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

var pending, pendingExports []func(*app) *cobra.Command

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "parbake",
		Short:         "Compile a cluster file into Ignition configs, images and network boot",
		Version:       releaseVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			formats := append([]string{"text", "json"}, strings.Fields(cmd.Annotations["formats"])...)
			if !slices.Contains(formats, a.format) {
				return fmt.Errorf("--format %q is not one of %s", a.format, strings.Join(formats, ", "))
			}
			// Cobra would check these later, and they are wrong usage like any other flag error.
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			a.started = true
			return nil
		},
	}
	root.SetVersionTemplate("parbake {{.Version}}\n")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.strict, "strict", false, "treat warnings as errors")
	root.PersistentFlags().StringVar(&a.format, "format", "text", "`FORMAT` of results and problems: text or json")

	root.AddCommand(newValidateCommand(a), newBuildCommand(a), newKubeconfigCommand(a), newUpgradeCommand(a), newExportCommand(a))
	for _, command := range pending {
		root.AddCommand(command(a))
	}
	return root
}

func newExportCommand(a *app) *cobra.Command {
	export := &cobra.Command{
		Use:   "export",
		Short: "Write the inputs of Packer, a boot server or a cloud",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("say what to export: ipxe, matchbox, packer or userdata")
		},
	}
	for _, command := range pendingExports {
		export.AddCommand(command(a))
	}
	return export
}

func releaseVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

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

// run runs one command line and returns the exit code.
func (a *app) run(ctx context.Context, args []string) int {
	root := newRootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	code, explained := errors.AsType[exitError](err)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil || explained:
	case misused || !a.started:
		fmt.Fprintf(a.stderr, "parbake: %v\nUsage: %s\nRun '%s --help' for more.\n", err, cmd.UseLine(), cmd.CommandPath())
		code = exitUsage
	default:
		a.fail(err)
		code = exitRefused
	}
	a.flushProblems()
	return int(code)
}
