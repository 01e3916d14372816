package fleet

import (
	"context"
	"fmt"
	"sync"

	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
)

// Inspect compiles the machine's config, and looks at the machine afresh.
func (f *Fleet) Inspect(ctx context.Context, m *Machine) (*drift.Wanted, *drift.Found, error) {
	if m.Node == nil {
		return nil, nil, fmt.Errorf("%s has no node %s", f.Cluster.Path, m.Name)
	}
	wanted, err := f.want(m, f.compiler.Compile)
	if err != nil {
		return nil, nil, err
	}
	shell, err := f.Shell(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	return f.inspect(ctx, shell, m, wanted)
}

// inspect is given the config for a disk. It returns the one that is right for the machine.
func (f *Fleet) inspect(
	ctx context.Context, shell remote.Shell, m *Machine, wanted *drift.Wanted,
) (*drift.Wanted, *drift.Found, error) {
	found, err := f.ask.inspect(ctx, shell, wanted)
	if err != nil {
		return nil, nil, err
	}
	if err := checkName(m, found.Record); err != nil {
		return nil, nil, err
	}
	if !found.FromMemory {
		return wanted, found, nil
	}
	if wanted, err = f.want(m, f.compiler.Live); err != nil {
		return nil, nil, err
	}
	found, err = f.ask.inspect(ctx, shell, wanted)
	return wanted, found, err
}

// want compiles the machine's config anew each time, so that the fleet holds none.
func (f *Fleet) want(m *Machine, compile func(*cluster.Node) (*compile.Config, diag.List)) (*drift.Wanted, error) {
	config, problems := compile(m.Node)
	if err := f.reporter.report(problems); err != nil {
		return nil, err
	}
	f.noteHostKey(m.Node, config)
	return drift.Want(f.Cluster, m.Node, config)
}

// A reporter lets many goroutines tell a project of problems.
type reporter struct {
	mu      sync.Mutex
	project *project.Project
}

func (r *reporter) report(problems diag.List) error {
	if len(problems) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.project.Report(problems)
}
