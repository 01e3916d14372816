package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parbake/parbake/internal/part/redact"
)

// version is set by the release build.
var version string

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
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), refuseEmptyFlags(cmd)); err != nil {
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
	root.PersistentFlags().StringVar(&a.format, "format", "text", "print results and problems in this `FORMAT`: text or json")

	addGroup := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	addGroup("start", "Start:", newInitCommand(a), newImportCommand(a), newSchemaCommand(a))
	addGroup("build", "Build:", newValidateCommand(a), newBuildCommand(a), newFetchCommand(a), newUpgradeCommand(a), newKubeconfigCommand(a))
	addGroup("review", "Review:", newShowCommand(a), newExplainCommand(a), newDiffCommand(a))
	addGroup("boot", "Boot:", newBakeCommand(a), newExportCommand(a), newServeCommand(a))
	return root
}

// refuseEmptyFlags catches an unset shell variable, which must not mean the default: no TLS, or a key on stdout.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if repeated, ok := flag.Value.(pflag.SliceValue); ok {
			values = repeated.GetSlice()
		}
		if slices.Contains(values, "") {
			err = fmt.Errorf("--%s is empty; give it a value", flag.Name)
		}
	})
	return err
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
	export.AddCommand(newExportIPXECommand(a), newExportMatchboxCommand(a), newExportPackerCommand(a), newExportUserDataCommand(a))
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
