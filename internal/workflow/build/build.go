// Package build compiles a project's nodes into an output folder, which changes in one step or not at all.
package build

import (
	"context"
	"slices"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/internal/workflow/report"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/project"
)

// Options say which nodes go where.
type Options struct {
	// Command is as in outdir.Options.
	Command string
	Dir     string
	// Nodes names the nodes and pools. With none, the run is for all of them.
	Nodes []string
	// Inputs are the files, beside the project's own, that no output may replace.
	Inputs output.Inputs
	Report report.Func
}

// A Run is an output folder, and the nodes to compile into it.
type Run struct {
	Project  *project.Project
	Nodes    []*cluster.Node
	Compiler *compile.Compiler
	Dir      string
	Report   report.Func

	folder outdir.Options
	// chosen holds the names of Nodes, and is nil in a run for all of them.
	chosen map[string]bool
}

// Start opens the project's compiler. The nodes and the folder are checked first, so that a
// mistake in either creates no secrets.
func Start(ctx context.Context, p *project.Project, opts Options) (*Run, error) {
	return start(ctx, p, opts, p.Compiler)
}

func start(
	ctx context.Context, p *project.Project, opts Options, open func(context.Context) (*compile.Compiler, error),
) (*Run, error) {
	nodes, err := p.Nodes(opts.Nodes...)
	if err != nil {
		return nil, err
	}
	folder := outdir.Options{Command: opts.Command, Inputs: slices.Concat(p.Inputs(), opts.Inputs), Report: opts.Report}
	if err := outdir.Check(opts.Dir, folder.Inputs); err != nil {
		return nil, err
	}
	compiler, err := open(ctx)
	if err != nil {
		return nil, err
	}
	r := &Run{Project: p, Nodes: nodes, Compiler: compiler, Dir: opts.Dir, Report: opts.Report, folder: folder}
	if len(opts.Nodes) > 0 {
		r.chosen = map[string]bool{}
		for _, n := range nodes {
			r.chosen[n.Name] = true
		}
	}
	return r, nil
}

// Replaces reports whether a node's files from an earlier run must go, unless this one writes them again.
// A run for all nodes also removes the files of those that have left the cluster.
func (r *Run) Replaces(node string) bool { return r.chosen == nil || r.chosen[node] }

// Open opens the folder. A signal waits for it to be closed, so do first what cannot watch the context.
func (r *Run) Open(ctx context.Context) (*outdir.Writer, error) {
	return outdir.Open(ctx, r.Dir, r.folder)
}
