package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

func newValidateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a cluster file, with its snippets and manifests",
		Long:  "Makes every check that build makes. It writes nothing and needs no secrets, so it is safe in a pull-request job.",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a.problemsAreResult = true
			c, err := a.load(args[0])
			if c == nil {
				return err
			}
			// Under --strict the file may be refused and still be whole enough to check further.
			compiler, previewErr := a.preview(c, false)
			if compiler == nil {
				return previewErr
			}
			if err := cmp.Or(a.report(a.check(c, compiler)), previewErr, err); err != nil {
				return err
			}
			if a.format == "text" {
				fmt.Fprintf(a.stdout, "%s is valid: %s\n", c.Path, count(len(c.Nodes), "config"))
			}
			return nil
		},
	}
}

// check is Compiler.Check with progress.
func (a *app) check(c *cluster.Cluster, compiler *compile.Compiler) diag.List {
	progress := a.startProgress("Checking", len(c.Nodes))
	defer progress.end()
	// Neither this function nor this context can fail.
	problems, _ := compiler.Each(context.Background(), c.Nodes, func(*cluster.Node, *compile.Config) error {
		progress.step()
		return nil
	})
	return problems
}
