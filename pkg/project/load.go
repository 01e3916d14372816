package project

import (
	"context"
	"slices"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

func load(ctx context.Context, path string) (*cluster.Cluster, diag.List) {
	data, err := yamldoc.ReadFile(path)
	if err != nil {
		var problems diag.List
		problems.Errorf(diag.Position{File: path}, "", "%v", err)
		return nil, problems
	}
	return parse(ctx, path, data)
}

// parse checks what it can of a refused cluster file, so that one mistake in it does not hide the others.
func parse(ctx context.Context, path string, data []byte) (*cluster.Cluster, diag.List) {
	c, problems := cluster.Parse(path, data)
	if c != nil {
		return c, problems
	}
	if rest := cluster.Salvage(path, data); rest != nil {
		problems = slices.Concat(problems, compileProblems(ctx, rest))
	}
	return nil, problems
}

// compileProblems returns what compiling every node finds, until the context ends.
func compileProblems(ctx context.Context, c *cluster.Cluster) diag.List {
	compiler, ofInputs := compile.New(c, nil)
	if compiler == nil {
		return ofInputs
	}
	ofNodes, _ := compiler.Each(ctx, c.Nodes, func(*cluster.Node, *compile.Config) error { return nil })
	return slices.Concat(ofInputs, ofNodes)
}
