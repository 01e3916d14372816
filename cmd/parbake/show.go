package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/review"
	"github.com/parbake/parbake/pkg/project"
)

type showOptions struct{ all, graph, reveal bool }

func newShowCommand(a *app) *cobra.Command {
	var options showOptions
	cmd := &cobra.Command{
		Use:   "show FILE NODE [PATH]",
		Short: "List a node's files and units, or print one",
		Long: "Lists what a node's config holds, or prints one file or unit. " +
			"PATH may be the end of a path, such as kubelet.service.\n" +
			"An Ignition config or a baked image can stand in place of FILE NODE. " +
			"Secrets are hidden, and none is needed or created.",
		Example: `  parbake show cluster.yaml w1
  parbake show cluster.yaml w1 /etc/hostname
  parbake show w1.iso --all`,
		Args: cobra.RangeArgs(1, 3),
		RunE: func(cmd *cobra.Command, args []string) error { return a.show(cmd.Context(), args, options) },
	}
	cmd.Flags().BoolVar(&options.all, "all", false, "print the contents of everything")
	cmd.Flags().BoolVar(&options.graph, "graph", false, "draw the order of the units as a Mermaid flowchart")
	revealFlag(cmd, &options.reveal)
	a.secretsFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("all", "graph")
	return cmd
}

func (a *app) show(ctx context.Context, args []string, options showOptions) error {
	config, rest, err := a.configToShow(ctx, args, options.reveal)
	switch {
	case err != nil:
		return err
	case len(rest) > 1:
		return usagef("%s holds one config, so give only a PATH after it", args[0])
	case len(rest) == 1 && (options.all || options.graph):
		return usagef("--all and --graph are about the whole config, and take no PATH")
	case options.graph:
		return a.showGraph(config)
	case !options.reveal:
		config = config.Redacted()
	}
	switch {
	case len(rest) == 1:
		entry, err := review.FindEntry(config, rest[0])
		if err != nil {
			return err
		}
		return a.showEntry(entry)
	case a.format == "json":
		return a.resultAsJSON(map[string]inspect.Config{"entries": config})
	case options.all:
		_, err := io.WriteString(a.stdout, config.String())
		return err
	}
	return a.listEntries(config)
}

// configToShow decodes the config that the first one or two arguments name, and returns the others.
func (a *app) configToShow(ctx context.Context, args []string, reveal bool) (inspect.Config, []string, error) {
	file, err := review.Read(ctx, args[0])
	if err != nil {
		return nil, nil, err
	}
	if file.IsConfig {
		config, err := inspect.Decode(file.Data)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		return config, args[1:], nil
	}
	p, err := project.Parse(file.Path, file.Data, a.projectOptions())
	if err != nil {
		return nil, nil, err
	}
	if len(args) == 1 {
		return nil, nil, usagef("say which node of %s to show, such as %s", file.Path, p.Cluster().Nodes[0].Name)
	}
	node, err := review.CompileNode(p, args[1], review.NodeOptions{Reveal: reveal, Report: a.report})
	if err != nil {
		return nil, nil, err
	}
	return node.Config, args[2:], nil
}

func (a *app) showGraph(config inspect.Config) error {
	graph, err := config.Graph()
	if err != nil {
		return err
	}
	if a.format == "json" {
		return a.resultAsJSON(map[string]string{"mermaid": graph})
	}
	_, err = io.WriteString(a.stdout, graph)
	return err
}

func (a *app) showEntry(e inspect.Entry) error {
	if a.format == "json" {
		return a.resultAsJSON(e)
	}
	// A pipe gets the very bytes that the node gets.
	text := e.Contents
	if isTerminal(a.stdout) {
		text = e.Text()
	}
	_, err := io.WriteString(a.stdout, text)
	if e.Contents == "" {
		a.notef("%s has no contents: %s", inspect.OneLine(e.Name), e.Attributes())
	}
	if e.Hidden {
		a.notef("Secrets are hidden; --reveal shows them.")
	}
	return err
}

func (a *app) listEntries(config inspect.Config) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, e := range config {
		name := e.Name
		if notes := e.Brief().Notes; len(notes) > 0 {
			name += " (" + strings.Join(notes, ", ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", e.Kind, e.Mode, inspect.OneLine(e.Owner), inspect.OneLine(name))
	}
	return table.Flush()
}
