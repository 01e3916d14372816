package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/interrupt"
	"github.com/parbake/parbake/pkg/project"
)

func newUpgradeCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "upgrade FILE",
		Short: "Move the versions in the lock on to this release's defaults",
		Long: "Changes only the lock: apply, or a build and a re-image, brings the versions to the nodes.\n" +
			"Versions that FILE names stay as they are, nothing moves back, " +
			"and Kubernetes and etcd move one minor at a time.\n" +
			"It refuses a step to a Kubernetes that has removed a flag or an API which the cluster uses.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.upgrade(cmd.Context(), args[0], dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would move")
	return cmd
}

func (a *app) upgrade(ctx context.Context, file string, dryRun bool) error {
	// It is opened with nobody to report to: advice about the versions that are being left would only mislead.
	p, err := project.Open(file, project.Options{})
	if refused, ok := errors.AsType[*project.Error](err); ok {
		return a.report(refused.Problems)
	}
	if err != nil {
		return err
	}
	steps, problems, err := p.Upgrade(ctx)
	if err != nil {
		return err
	}
	if err := a.report(problems); err != nil {
		return err
	}
	if len(steps) > 0 && !dryRun {
		if err := interrupt.Whole(ctx, p.Cluster().Lock.Save); err != nil {
			return err
		}
	}
	if a.format == "json" {
		return a.resultAsJSON(map[string]any{"upgrades": orEmpty(steps)})
	}
	for _, step := range steps {
		fmt.Fprintf(a.stdout, "%s: %s -> %s\n", step.Component, step.From, step.To)
	}
	if len(steps) == 0 {
		fmt.Fprintln(a.stdout, "No pinned version is older than this release's default.")
	}
	return nil
}
