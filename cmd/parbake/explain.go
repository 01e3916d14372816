package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

func newExplainCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "explain FILE NODE PATH",
		Short:   "Say why a file or unit exists, and which settings shaped it",
		Long:    "Says why a node has a file or unit, and gives the line of each setting and snippet that shaped it. PATH is as for show.",
		Example: "  parbake explain cluster.yaml w1 kubelet.service",
		Args:    cobra.ExactArgs(3),
		RunE:    func(_ *cobra.Command, args []string) error { return a.explain(args[0], args[1], args[2]) },
	}
}

type explanation struct {
	Name     string          `json:"name"`
	Why      string          `json:"why"`
	Settings []setting       `json:"settings"`
	Snippets []diag.Position `json:"snippets,omitempty"`
}

type setting struct {
	Key string `json:"key"`
	// Default is set if the cluster file does not have the key. The position is then that of the lock's pin, if any.
	Default bool `json:"default"`
	diag.Position
}

func (a *app) explain(file, node, name string) error {
	c, err := a.load(file)
	if err != nil {
		return err
	}
	n, err := a.node(c, node)
	if err != nil {
		return err
	}
	compiled, config, err := a.previewNode(c, n, false)
	if err != nil {
		return err
	}
	entry, err := findEntry(config, name)
	if err != nil {
		return err
	}
	found, ok := compiled.Explain(entry.Name)
	if !ok {
		// The compiler makes no disks or file systems, and of Ignition's own settings only the version.
		found.Why, found.Settings = "A Butane snippet adds it.", []string{"butane"}
		if entry.Kind == inspect.Ignition {
			found.Why = "Tells Ignition the spec of the config. Anything else in it comes from a Butane snippet."
		}
	}
	e := explanation{Name: entry.Name, Why: found.Why, Settings: []setting{}, Snippets: found.Snippets}
	for _, key := range found.Settings {
		e.Settings = append(e.Settings, locateSetting(c, n, key))
	}
	if a.format == "json" {
		return a.resultAsJSON(e)
	}
	return a.printExplanation(e, entry.Redacted().Brief())
}

func locateSetting(c *cluster.Cluster, n *cluster.Node, key string) setting {
	s := setting{Key: key, Position: n.Source(key)}
	s.Default = s.Line == 0
	if component, ok := strings.CutSuffix(key, ".version"); ok && s.Default {
		s.Position = c.Lock.Source("versions." + component)
	}
	return s
}

func (a *app) printExplanation(e explanation, entry inspect.Entry) error {
	line := func(at diag.Position) string { return fmt.Sprintf("%s:%d", at.File, at.Line) }
	out := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s (%s)\n%s\n", inspect.OneLine(e.Name), entry.Attributes(), e.Why)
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
	return out.Flush()
}
