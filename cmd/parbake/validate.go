package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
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
			if err := cmp.Or(a.report(compiler.Check()), previewErr, err); err != nil {
				return err
			}
			if a.format == "text" {
				fmt.Fprintf(a.stdout, "%s is valid: %s\n", c.Path, count(len(c.Nodes), "config"))
			}
			return nil
		},
	}
}
