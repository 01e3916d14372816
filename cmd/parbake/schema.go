package main

import (
	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/schema"
	"github.com/parbake/parbake/internal/workflow/starter"
)

func newSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the cluster file",
		Long: "Prints the JSON Schema with which editors complete and check a cluster file. " +
			"init writes a copy; refresh it after an upgrade.",
		Example: "  parbake schema > " + starter.SchemaFile,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(schema.JSON)
			return err
		},
	}
}
