package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/pkg/cluster"
)

func newUpgradeCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "upgrade FILE",
		Short: "Move the versions in the lock on to this release's defaults",
		Long: "Changes only the lock: build and re-image to bring the versions to the nodes.\n" +
			"Versions that FILE names stay as they are, nothing moves back, and Kubernetes and etcd move one minor at a time.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			// Advice about the versions that are being left would only mislead.
			c, problems := cluster.Load(args[0])
			if problems.HasErrors() {
				return a.report(problems)
			}
			steps, problems := c.Upgrade()
			if err := a.report(problems); err != nil {
				return err
			}
			if len(steps) > 0 && !dryRun {
				if err := c.Lock.Save(); err != nil {
					return err
				}
			}
			if a.format == "json" {
				return a.resultAsJSON(map[string]any{"upgrades": append([]cluster.Upgrade{}, steps...)})
			}
			for _, step := range steps {
				fmt.Fprintf(a.stdout, "%s: %s -> %s\n", step.Component, step.From, step.To)
			}
			if len(steps) == 0 {
				fmt.Fprintln(a.stdout, "No pinned version is older than this release's default.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would move")
	return cmd
}
