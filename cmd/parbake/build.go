package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

type buildOptions struct {
	output string
	butane bool
	nodes  []string
}

func newBuildCommand(a *app) *cobra.Command {
	var options buildOptions
	cmd := &cobra.Command{
		Use:   "build FILE -o DIR",
		Short: "Write one Ignition config for each node",
		Long: "Writes DIR/NODE.ign for each node and pool. The first build also creates the secrets file and the lock beside FILE.\n" +
			"A refused build changes nothing, and a full build removes the configs of nodes that are gone. It never uses the network.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.build(cmd.Context(), args[0], options) },
	}
	cmd.Flags().StringVarP(&options.output, "output", "o", "", "write the configs to `DIR`")
	cmd.Flags().BoolVar(&options.butane, "butane", false, "also write each config as DIR/NODE.bu")
	nodesFlag(cmd, &options.nodes)
	a.secretsFlag(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (a *app) build(ctx context.Context, file string, options buildOptions) error {
	a.problemsAreResult = true
	c, nodes, err := a.loadNodes(file, options.nodes)
	if err != nil {
		return err
	}
	out, err := outdir.Open(options.output, a.inputsOf(c)...)
	if err != nil {
		return err
	}
	defer out.Close()
	compiler, err := a.compiler(c)
	if err != nil {
		return err
	}

	progress := a.startProgress("Building", len(nodes))
	problems, err := compiler.Each(ctx, nodes, func(n *cluster.Node, config *compile.Config) error {
		progress.step()
		return writeConfig(out, n.Name, config, options.butane)
	})
	progress.end()
	if err != nil {
		return err
	}
	if err := a.report(problems); err != nil {
		return err
	}

	removed, err := out.Commit(func(name string) bool {
		// A .bu left from an earlier build would no longer match its node's new config.
		return len(options.nodes) == 0 || builds(nodes, strings.TrimSuffix(name, filepath.Ext(name)))
	})
	if err == nil && a.format == "text" {
		fmt.Fprintf(a.stdout, "Wrote %s to %s\n", count(len(nodes), "config"), options.output)
		for _, name := range removed {
			fmt.Fprintf(a.stdout, "Removed %s\n", filepath.Join(options.output, name))
		}
	}
	return err
}

func writeConfig(out *outdir.Writer, name string, config *compile.Config, butane bool) error {
	if err := out.Write(name+".ign", config.Ignition, 0o600); err != nil || !butane {
		return err
	}
	source, err := config.Butane()
	if err != nil {
		return err
	}
	return out.Write(name+".bu", source, 0o600)
}

func builds(nodes []*cluster.Node, name string) bool {
	return slices.ContainsFunc(nodes, func(n *cluster.Node) bool { return n.Name == name })
}
