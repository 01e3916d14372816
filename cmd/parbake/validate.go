package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/report"
	"github.com/parbake/parbake/pkg/project"
)

func newValidateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a cluster file, with its snippets and manifests",
		Long: "Makes every check that build makes. " +
			"It writes nothing and needs no secrets, so it is safe in a pull-request job.\n" +
			"With --format github, GitHub Actions shows each problem at its line in the pull request.",
		Annotations: map[string]string{"formats": "github"},
		Args:        cobra.ExactArgs(1),
		RunE:        func(cmd *cobra.Command, args []string) error { return a.validate(cmd.Context(), args[0]) },
	}
}

func (a *app) validate(ctx context.Context, file string) error {
	collectLessOften()
	a.problemsAreResult = true
	p, err := project.Validate(ctx, file, a.projectOptions())
	if err != nil {
		return err
	}
	if a.format != "json" {
		fmt.Fprintf(a.stdout, "%s is valid: %s\n", file, report.Count(len(p.Cluster().Nodes), "config"))
	}
	return nil
}
