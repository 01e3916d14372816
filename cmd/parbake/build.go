package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/build"
	"github.com/parbake/parbake/internal/workflow/report"
)

func newBuildCommand(a *app) *cobra.Command {
	target := build.Options{Command: "build"}
	var butane bool
	cmd := &cobra.Command{
		Use:   "build FILE -o DIR",
		Short: "Write one Ignition config for each node",
		Long: "Writes DIR/NODE.ign for each node and pool. " +
			"The first build also creates the secrets file and the lock beside FILE.\n" +
			"A refused build changes nothing, and a full build removes the configs of nodes that are gone. " +
			"It never uses the network.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.build(cmd.Context(), args[0], target, butane)
		},
	}
	cmd.Flags().BoolVar(&butane, "butane", false, "also write each config as DIR/NODE.bu")
	a.buildFlags(cmd, &target, "the configs")
	return cmd
}

// buildFlags adds the flags of every command that compiles nodes into a folder.
func (a *app) buildFlags(cmd *cobra.Command, target *build.Options, contents string) {
	cmd.Flags().StringVarP(&target.Dir, "output", "o", "", "write "+contents+" to `DIR`")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	nodesFlag(cmd, &target.Nodes)
	a.secretsFlag(cmd)
}

// startBuild opens a project, and checks the folder that its nodes go to.
func (a *app) startBuild(ctx context.Context, file string, target build.Options) (*build.Run, error) {
	p, err := a.open(file)
	if err != nil {
		return nil, err
	}
	target.Report = a.report
	return build.Start(ctx, p, target)
}

func (a *app) build(ctx context.Context, file string, target build.Options, butane bool) error {
	collectLessOften()
	a.problemsAreResult = true
	p, err := a.open(file)
	if err != nil {
		return err
	}
	target.Report = a.report
	options := build.ConfigOptions{Butane: butane, Progress: a.nodeProgress("Building")}
	written, err := build.WriteConfigs(ctx, p, target, options)
	if err != nil {
		return err
	}
	if a.format == "text" {
		fmt.Fprintf(a.stdout, "Wrote %s to %s\n", report.Count(written.Configs, "config"), target.Dir)
		a.printRemoved(target.Dir, written.Removed)
	}
	return nil
}
