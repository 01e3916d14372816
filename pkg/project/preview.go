package project

import (
	"context"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// Validate is [Open], followed by every check that compiling the nodes makes.
// It needs no secrets, and writes nothing.
func Validate(ctx context.Context, path string, options Options) (*Project, error) {
	c, ofFile := load(ctx, path)
	p := newProject(c, options)
	// What only strict mode refuses is whole enough to check further, so that one run reports everything.
	if err := p.report(ofFile); c == nil {
		return nil, err
	}
	compiler, ofInputs := compile.New(c, nil)
	if err := p.report(ofInputs); compiler == nil {
		return nil, err
	}
	ofNodes, err := p.check(ctx, compiler)
	if err != nil {
		return nil, err
	}
	if err := p.report(slices.Concat(ofFile, ofInputs, ofNodes)); err != nil {
		return nil, err
	}
	return p, nil
}

// Preview returns a compiler of configs to read, not to boot: each key, certificate and {env} or {file} value
// is a placeholder that describes it. It needs no secrets, and writes nothing.
func (p *Project) Preview() (*compile.Compiler, error) { return p.preview(nil) }

// Reveal is [Project.Preview] with the real secrets and values, if the cluster has its secrets yet.
// It writes nothing.
func (p *Project) Reveal() (*compile.Compiler, error) {
	if p.isFirstUse() {
		return p.Preview()
	}
	if err := p.readSecrets(); err != nil {
		return nil, err
	}
	return p.preview(p.bundle)
}

func (p *Project) preview(bundle *secrets.Bundle) (*compile.Compiler, error) {
	compiler, problems := compile.New(p.cluster, bundle)
	if err := p.report(problems); err != nil {
		return nil, err
	}
	return compiler, nil
}

// check compiles every node, and returns the problems. It fails only if the context ends.
func (p *Project) check(ctx context.Context, compiler *compile.Compiler) (diag.List, error) {
	step, end := func() {}, func() {}
	if p.options.Progress != nil {
		step, end = p.options.Progress(len(p.cluster.Nodes))
	}
	defer end()
	return compiler.Each(ctx, p.cluster.Nodes, func(*cluster.Node, *compile.Config) error {
		step()
		return nil
	})
}
