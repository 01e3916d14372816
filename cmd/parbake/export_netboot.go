package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/export"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/internal/workflow/report"
)

func newExportIPXECommand(a *app) *cobra.Command {
	return newBootExportCommand(a, export.IPXE, &cobra.Command{
		Use:   "ipxe FILE -o DIR --url URL",
		Short: "Write a network boot tree for any web server",
		Long: "Writes boot.ipxe, a script and a config for each node, " +
			"the same for PXELINUX and GRUB, and dnsmasq.conf.\n" +
			"The OS files come from the cache of parbake fetch, unless artifacts.mirror names another server.",
	})
}

func newExportMatchboxCommand(a *app) *cobra.Command {
	return newBootExportCommand(a, export.Matchbox, &cobra.Command{
		Use:   "matchbox FILE -o DIR --url URL",
		Short: "Write groups, profiles and configs for Matchbox",
		Long: "Writes Matchbox's data folder, with one group for each MAC and none for unknown machines.\n" +
			"The OS files come from the cache of parbake fetch, unless artifacts.mirror names another server.",
	})
}

type bootExportOptions struct {
	netbootOptions
	format  export.Format
	command string
	output  string
}

func newBootExportCommand(a *app, format export.Format, cmd *cobra.Command) *cobra.Command {
	options := bootExportOptions{format: format, command: "export " + cmd.Name()}
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.exportBoot(cmd.Context(), args[0], options) }
	cmd.Flags().StringVarP(&options.output, "output", "o", "", "write the files to `DIR`")
	options.addFlags(a, cmd, "the `URL` at which machines will reach the files")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	cobra.CheckErr(cmd.MarkFlagRequired("url"))
	return cmd
}

func (a *app) exportBoot(ctx context.Context, file string, options bootExportOptions) error {
	url, err := options.parseURL()
	if err != nil {
		return err
	}
	cache, err := cacheOrDefault(options.cache)
	if err != nil {
		return err
	}
	p, err := a.open(file)
	if err != nil {
		return err
	}
	options.plan.EveryPool = true
	boot, err := a.planBoot(ctx, p, options.plan)
	if err != nil {
		return err
	}
	e, problems := export.New(export.Options{
		Format:    options.format,
		Cluster:   p.Cluster(),
		Targets:   boot.Targets,
		Untouched: boot.Untouched,
		URL:       url,
		Cache:     cache,
	})
	if err := a.report(problems); err != nil {
		return err
	}
	removed, err := e.Write(ctx, options.output,
		outdir.Options{Command: options.command, Inputs: p.Inputs(), Report: a.report})
	if err != nil {
		return err
	}
	return a.printBootExport(options.output, e, boot.Notes, removed)
}

func (a *app) printBootExport(dir string, e *export.Export, leftOut, removed []string) error {
	for _, note := range e.Notes {
		a.notef("note: %s", note)
	}
	result := struct {
		URL     string   `json:"url"`
		Nodes   []string `json:"nodes"`
		Notes   []string `json:"notes,omitempty"`
		Removed []string `json:"removed,omitempty"`
	}{URL: e.URL.Join(netboot.EntryPath), Notes: slices.Concat(leftOut, e.Notes), Removed: removed}
	for _, t := range e.Targets {
		result.Nodes = append(result.Nodes, t.Name)
	}
	if a.format == "text" {
		configs := report.Count(len(result.Nodes), "config")
		fmt.Fprintf(a.stdout, "Wrote %s to %s; send machines to %s\n", configs, dir, result.URL)
		a.printRemoved(dir, removed)
	}
	return a.resultAsJSON(result)
}
