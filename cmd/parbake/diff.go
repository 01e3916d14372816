package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/review"
	"github.com/parbake/parbake/pkg/project"
)

// The exit codes of diff and status, which are those of diff(1).
const (
	exitDifferent = 1
	exitTrouble   = 2
)

type diffFlags struct {
	review.DiffOptions
	color string
}

func newDiffCommand(a *app) *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --git REV FILE}",
		Short: "Show what a change does to which nodes, and what it takes",
		Long: "Compares decoded files and units, groups the nodes that change alike, " +
			"and gives each change its effect: api, live, restart, reboot or reimage.\n" +
			"It ends with the order in which to re-image the nodes, if you do not use apply, " +
			"and with whatever a running cluster would not survive.\n" +
			"Each side is a cluster file, a build folder, an Ignition config or an image.\n" +
			"It needs no secrets, and writes nothing. --format markdown suits a pull request.\n\n" +
			"It exits with 0 if the sides are the same, 1 if they differ, and 2 if there is trouble.",
		Example: `  parbake diff --git main cluster.yaml
  parbake diff out cluster.yaml
  parbake diff out/w1.ign out/w2.ign`,
		Annotations: map[string]string{"formats": "markdown"},
		Args:        f.check,
		RunE: func(cmd *cobra.Command, args []string) error {
			same, err := a.diff(cmd.Context(), args, f)
			return a.diffExit(same, err)
		},
	}
	cmd.Flags().StringVar(&f.Revision, "git", "",
		"compare FILE with itself at the git revision `REV`, with its snippets, manifests and lock")
	cmd.Flags().StringVar(&f.color, "color", "auto", "`WHEN` to use colour: auto, always or never")
	revealFlag(cmd, &f.Reveal)
	a.secretsFlag(cmd)
	return cmd
}

func (f *diffFlags) check(cmd *cobra.Command, args []string) error {
	if !slices.Contains([]string{"auto", "always", "never"}, f.color) {
		return errors.New("--color is auto, always or never")
	}
	operands := 2
	if cmd.Flags().Changed("git") {
		operands = 1
	}
	if len(args) != operands {
		return errors.New("give OLD and NEW, or --git REV and one FILE")
	}
	return nil
}

func (a *app) diff(ctx context.Context, args []string, f diffFlags) (same bool, err error) {
	collectLessOften()
	options := f.DiffOptions
	options.Old = args[0]
	options.New = args[len(args)-1]
	options.Secrets = a.secretsPath
	options.Stdin = a.stdin
	options.Report = a.report
	options.Note = a.note
	options.Progress = a.nodeProgress("Comparing")
	report, err := review.Diff(ctx, options)
	if err != nil {
		return false, err
	}
	return report.Same(), a.printDiff(report, f.color)
}

func (a *app) diffExit(same bool, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err != nil {
		_, explained := errors.AsType[exitError](err)
		if _, reported := errors.AsType[*project.Error](err); !explained && !reported {
			a.fail(err)
		}
		return exitError(exitTrouble)
	}
	if !same {
		return exitError(exitDifferent)
	}
	return nil
}

func (a *app) printDiff(report *fleetdiff.Report, color string) (err error) {
	switch a.format {
	case "json":
		return a.resultAsJSON(report)
	case "markdown":
		_, err = io.WriteString(a.stdout, report.Markdown())
	default:
		_, err = io.WriteString(a.stdout, report.Text(a.usesColor(color)))
	}
	return err
}

func (a *app) usesColor(when string) bool {
	if when != "auto" {
		return when == "always"
	}
	return isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
