package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// Options adjust how a project is opened. The zero value is fine.
type Options struct {
	// Secrets says where the secrets come from. The default is the file beside the cluster file.
	Secrets SecretsSource
	// Strict makes each warning an error.
	Strict bool
	// Report, if set, hears of each error, warning and note, once. Credentials in it are hidden.
	Report func(diag.Problem)
	// Wrote, if set, hears of each file that is created or changed, in a sentence for the user.
	Wrote func(message string)
	// Progress, if set, is called before all nodes are checked, with their number. The check
	// calls step, concurrently, for each node that passes, and calls end when it is over.
	Progress func(nodes int) (step, end func())
}

// A Project is a cluster file with its lock and its secrets. It is for one goroutine;
// the compilers that it returns are safe for concurrent use.
type Project struct {
	cluster  *cluster.Cluster
	options  Options
	reported map[diag.Problem]bool

	// bundle is kept because a pipe gives the secrets only once.
	bundle   *secrets.Bundle
	compiler *compile.Compiler
}

// Open reads and checks a cluster file and its lock. It reads no secret, and writes nothing.
// If the file is refused, the problems of its snippets and manifests are reported with its own.
func Open(path string, options Options) (*Project, error) {
	c, problems := load(context.Background(), path)
	return open(c, problems, options)
}

// Parse is Open for a cluster file that is already in memory. All other files are still read from beside path.
func Parse(path string, data []byte, options Options) (*Project, error) {
	c, problems := parse(context.Background(), path, data)
	return open(c, problems, options)
}

func open(c *cluster.Cluster, problems diag.List, options Options) (*Project, error) {
	p := newProject(c, options)
	if err := p.report(problems); err != nil {
		return nil, err
	}
	return p, nil
}

func newProject(c *cluster.Cluster, options Options) *Project {
	return &Project{cluster: c, options: options, reported: map[diag.Problem]bool{}}
}

// Cluster returns the checked cluster file, with its lock.
func (p *Project) Cluster() *cluster.Cluster { return p.cluster }

// Node finds a node or a pool by its name. The error for an unknown name suggests a similar one.
func (p *Project) Node(name string) (*cluster.Node, error) {
	if n := p.cluster.Node(name); n != nil {
		return n, nil
	}
	known := make([]string, len(p.cluster.Nodes))
	for i, n := range p.cluster.Nodes {
		known[i] = n.Name
	}
	return nil, fmt.Errorf("%s has no node or pool %q; %s", p.cluster.Path, name, yamldoc.Suggest(name, known))
}

// Nodes returns the named nodes and pools, each once and in the order given. With no names it returns them all.
func (p *Project) Nodes(names ...string) ([]*cluster.Node, error) {
	if len(names) == 0 {
		return slices.Clone(p.cluster.Nodes), nil
	}
	var nodes []*cluster.Node
	chosen := map[*cluster.Node]bool{}
	for _, name := range names {
		n, err := p.Node(name)
		if err != nil {
			return nil, err
		}
		if !chosen[n] {
			chosen[n] = true
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// An Input is a file that a project reads: its Path, and its Role, such as "a snippet".
type Input = output.Input

// Inputs lists the files that no output may replace. They need not exist yet.
func (p *Project) Inputs() []Input {
	var inputs []Input
	for _, input := range compile.Inputs(p.cluster) {
		inputs = append(inputs, Input(input))
	}
	if path := p.options.Secrets.file(); path != "" {
		inputs = append(inputs, Input{Path: path, Role: "the file given to --secrets"})
	}
	return inputs
}
