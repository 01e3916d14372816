package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// app holds the streams and the flags that commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	strict      bool
	format      string
	secretsPath string

	// bundle holds the secrets once they have been read, since a pipe gives them only once.
	bundle *secrets.Bundle
	// started is set once the command line has been accepted.
	started bool
	// problems are those reported so far. In JSON they are printed together, at the end.
	problems diag.List
	reported map[diag.Problem]bool
	// problemsAreResult sends that JSON to stdout, even if there are none.
	problemsAreResult bool
}

// notef tells a person what happened. Programs that ask for JSON get only that.
func (a *app) notef(format string, args ...any) {
	if a.format != "json" {
		fmt.Fprintln(a.stderr, redact.Message(fmt.Sprintf(format, args...)))
	}
}

// report prints the problems that are new, and returns an error if any stops the work.
func (a *app) report(problems diag.List) error {
	if a.reported == nil {
		a.reported = map[diag.Problem]bool{}
	}
	var err error
	for _, p := range problems.Sorted() {
		// A message may quote any value, and a credential may have been pasted into any key.
		p.Key, p.Message = redact.Message(p.Key), redact.Message(p.Message)
		if a.strict && p.Severity == diag.Warning {
			p.Severity = diag.Error
		}
		if p.Severity == diag.Error {
			err = exitError(exitRefused)
		}
		if !a.reported[p] {
			a.reported[p], a.problems = true, append(a.problems, p)
			a.notef("%s", p)
		}
	}
	return err
}

// fail reports an error that has no place in a file.
func (a *app) fail(err error) {
	a.problems.Errorf(diag.Position{}, "", "%s", redact.Message(err.Error()))
	a.notef("parbake: %v", err)
}

func (a *app) flushProblems() {
	out := a.stderr
	if a.problemsAreResult {
		out = a.stdout
	}
	if a.format == "json" && (len(a.problems) > 0 || a.problemsAreResult) {
		_ = writeJSON(out, map[string]diag.List{"problems": append(diag.List{}, a.problems...)}) // there is nowhere left to report to
	}
}

func (a *app) load(file string) (*cluster.Cluster, error) {
	c, problems := cluster.Load(file)
	return c, a.report(problems)
}

func nodesFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringArrayVar(names, "node", nil, "work on this `NODE` or pool only (repeatable)")
}

// node finds a node or pool by a name from the command line.
func (a *app) node(c *cluster.Cluster, name string) (*cluster.Node, error) {
	if n := c.Node(name); n != nil {
		return n, nil
	}
	known := make([]string, len(c.Nodes))
	for i, n := range c.Nodes {
		known[i] = n.Name
	}
	return nil, fmt.Errorf("%s has no node or pool %q; %s", c.Path, name, yamldoc.Suggest(name, known))
}

// loadNodes loads a cluster file and selects nodes of it.
func (a *app) loadNodes(file string, names []string) (*cluster.Cluster, []*cluster.Node, error) {
	c, err := a.load(file)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := a.selectNodes(c, names)
	return c, nodes, err
}

// selectNodes returns the nodes named by --node, or all of them.
func (a *app) selectNodes(c *cluster.Cluster, names []string) ([]*cluster.Node, error) {
	if len(names) == 0 {
		return c.Nodes, nil
	}
	var nodes []*cluster.Node
	for _, name := range names {
		n, err := a.node(c, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(nodes, n) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// count gives "1 node" or "3 nodes".
func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
