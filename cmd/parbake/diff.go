package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/fleetdiff"
)

// The exit codes of diff, which are those of diff(1).
const (
	exitDifferent = 1
	exitTrouble   = 2
)

type diffOptions struct {
	revision, color string
	reveal          bool
}

func newDiffCommand(a *app) *cobra.Command {
	var options diffOptions
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --git REV FILE}",
		Short: "Show what a change does, and which nodes to re-image",
		Long: "Compares decoded files and units, groups the nodes that change alike, and ends with the order in which to re-image them\n" +
			"and with whatever a running cluster would not survive. Each side is a cluster file, a build folder, an Ignition config or an image.\n" +
			"It needs no secrets, and writes nothing. --format markdown suits a pull request.\n\n" +
			"It exits with 0 if the sides are the same, 1 if they differ, and 2 if there is trouble.",
		Example:     "  parbake diff --git main cluster.yaml\n  parbake diff out cluster.yaml\n  parbake diff out/w1.ign out/w2.ign",
		Annotations: map[string]string{"formats": "markdown"},
		Args: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"auto", "always", "never"}, options.color) {
				return errors.New("--color is auto, always or never")
			}
			if cmd.Flags().Changed("git") != (len(args) == 1) || len(args) == 0 || len(args) > 2 {
				return errors.New("give OLD and NEW, or --git REV and one FILE")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			same, err := a.diff(cmd.Context(), args, options)
			if _, told := errors.AsType[exitError](err); err != nil && !told {
				a.fail(err)
			}
			switch {
			case err != nil:
				return exitError(exitTrouble)
			case !same:
				return exitError(exitDifferent)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&options.revision, "git", "", "compare FILE with itself at the git revision `REV`, with its snippets, manifests and lock")
	cmd.Flags().StringVar(&options.color, "color", "auto", "`WHEN` to use colour: auto, always or never")
	revealFlag(cmd, &options.reveal)
	a.secretsFlag(cmd)
	return cmd
}

func (a *app) diff(ctx context.Context, args []string, options diffOptions) (same bool, err error) {
	d := &diffSides{app: a, before: &operand{path: args[0], old: true}, after: &operand{path: args[len(args)-1]}}
	if len(args) == 1 {
		cleanUp, err := d.before.checkOut(ctx, options.revision)
		if err != nil {
			return false, err
		}
		defer cleanUp()
	}
	placeholders, err := d.open(ctx, options.reveal)
	if err != nil {
		return false, err
	}
	progress := new(steps)
	report, err := fleetdiff.Compare(ctx, d.before.side, d.after.side, fleetdiff.Options{
		Reveal: options.reveal, SkipSecrets: placeholders && d.isMixed(),
		Progress: func(nodes int) func() {
			progress = a.startProgress("Comparing", nodes)
			return progress.step
		},
	})
	progress.end()
	if err := cmp.Or(d.reportProblems(), err); err != nil {
		return false, err
	}
	if placeholders && d.isMixed() {
		a.notef("No secrets file is at hand, so files that hold keys or certificates were not compared.")
	}
	return report.Same(), a.printDiff(report, options.color)
}

func (a *app) printDiff(report *fleetdiff.Report, color string) (err error) {
	switch a.format {
	case "json":
		return a.resultAsJSON(report)
	case "markdown":
		_, err = io.WriteString(a.stdout, report.Markdown())
	default:
		suitsColor := isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		_, err = io.WriteString(a.stdout, report.Text(color == "always" || color == "auto" && suitsColor))
	}
	return err
}
