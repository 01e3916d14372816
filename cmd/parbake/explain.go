package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/review"
	"github.com/parbake/parbake/pkg/diag"
)

func newExplainCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "explain FILE NODE PATH",
		Short: "Say why a file or unit exists, and which settings shaped it",
		Long: "Says why a node has a file or unit, and gives the line of each setting and snippet that shaped it. " +
			"PATH is as for show, or else a program that the node downloads, a container image or a port.",
		Example: "  parbake explain cluster.yaml w1 kubelet.service\n  parbake explain cluster.yaml w1 8472/udp",
		Args:    cobra.ExactArgs(3),
		RunE:    func(_ *cobra.Command, args []string) error { return a.explain(args[0], args[1], args[2]) },
	}
}

func (a *app) explain(file, nodeName, path string) error {
	p, err := a.open(file)
	if err != nil {
		return err
	}
	node, err := review.CompileNode(p, nodeName, review.NodeOptions{Report: a.report})
	if err != nil {
		return err
	}
	explanation, err := node.Explain(path)
	if err != nil {
		return err
	}
	if a.format == "json" {
		return a.resultAsJSON(explanation)
	}
	return a.printExplanation(explanation)
}

func (a *app) printExplanation(e review.Explanation) error {
	line := func(at diag.Position) string { return fmt.Sprintf("%s:%d", at.File, at.Line) }
	out := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s (%s)\n%s\n", inspect.OneLine(e.Name), e.Attributes, e.Why)
	if len(e.Settings) > 0 {
		fmt.Fprint(out, "\nSettings:\n")
	}
	for _, s := range e.Settings {
		switch {
		case !s.Default:
			fmt.Fprintf(out, "  %s\t%s\n", s.Key, line(s.Position))
		case s.Line > 0:
			fmt.Fprintf(out, "  %s\tdefault, pinned at %s\n", s.Key, line(s.Position))
		default:
			fmt.Fprintf(out, "  %s\tdefault\n", s.Key)
		}
	}
	if len(e.Snippets) > 0 {
		fmt.Fprint(out, "\nButane snippets, the last of which wins:\n")
	}
	for _, at := range e.Snippets {
		fmt.Fprintf(out, "  %s\n", line(at))
	}
	if len(e.Handlers) > 0 {
		fmt.Fprint(out, "\nAfter a change, apply has the node:\n")
	}
	for _, name := range e.Handlers {
		fmt.Fprintf(out, "  %s\n", name)
	}
	return out.Flush()
}
