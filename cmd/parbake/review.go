package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/image"
)

// This file holds what show, explain and diff have in common.

func revealFlag(cmd *cobra.Command, reveal *bool) {
	cmd.Flags().BoolVar(reveal, "reveal", false, "show keys, tokens, password hashes and files that are not world-readable")
}

// input is a file from the command line. It is read once, since it may be a pipe.
type input struct {
	path string
	data []byte
	// isConfig tells an Ignition config, by itself or out of an image, from a cluster file.
	isConfig bool
}

func readInput(ctx context.Context, path string) (input, error) {
	if image.Is(path) {
		data, err := image.Read(ctx, path)
		return input{path, data, true}, err
	}
	data, err := inspect.ReadFile(path)
	return input{path, data, inspect.IsConfig(data) || strings.HasSuffix(path, ".ign")}, err
}

func (a *app) parse(in input) (*cluster.Cluster, error) {
	c, problems := cluster.Parse(in.path, in.data)
	return c, a.report(problems)
}

// previewNode compiles one node, for reading.
func (a *app) previewNode(c *cluster.Cluster, n *cluster.Node, reveal bool) (*compile.Config, inspect.Config, error) {
	compiler, err := a.preview(c, reveal)
	if err != nil {
		return nil, nil, err
	}
	compiled, problems := compiler.Compile(n)
	if err := a.report(problems); err != nil {
		return nil, nil, err
	}
	decoded, err := inspect.Decode(compiled.Ignition)
	return compiled, decoded, err
}

// findEntry finds the one entry that a PATH argument means.
func findEntry(config inspect.Config, name string) (inspect.Entry, error) {
	found := config.Find(name)
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 0 {
		names := make([]string, len(found))
		for i, e := range found {
			names[i] = inspect.OneLine(e.Name)
		}
		return inspect.Entry{}, fmt.Errorf("%q could mean any of:\n  %s", name, strings.Join(names, "\n  "))
	}
	known := make([]string, len(config))
	for i, e := range config {
		if known[i] = inspect.OneLine(e.Name); !path.IsAbs(name) {
			known[i] = path.Base(known[i])
		}
	}
	remedy := yamldoc.Suggest(name, known)
	if !strings.HasSuffix(remedy, "?") {
		remedy = "show lists what it has if you give no PATH"
	}
	return inspect.Entry{}, fmt.Errorf("the config has no %q; %s", name, remedy)
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
