package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/knownhosts"
)

func newExportKnownHostsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "known-hosts FILE",
		Short: "Print the nodes' SSH host keys as known_hosts lines",
		Long: `Prints the public host key of each named node, under its name and addresses,
without contacting it. During a rotation each node has two. status and apply
need no such file: it is for your own logins.`,
		Example: "  parbake export known-hosts cluster.yaml >> ~/.ssh/known_hosts",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.exportKnownHosts(cmd.Context(), args[0]) },
	}
	a.secretsFlag(cmd)
	return cmd
}

func (a *app) exportKnownHosts(ctx context.Context, file string) error {
	p, err := a.open(file)
	if err != nil {
		return err
	}
	hosts, err := knownhosts.List(ctx, p)
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		a.note("No node has a host key from parbake: that takes a cluster with secrets, " +
			"and a named node that neither skips users nor brings its own.")
	}
	if a.format == "json" {
		return a.resultAsJSON(map[string]any{"hosts": orEmpty(hosts)})
	}
	for _, host := range hosts {
		if _, err := fmt.Fprint(a.stdout, host.Lines()); err != nil {
			return err
		}
	}
	return nil
}
