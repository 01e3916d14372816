// Package fleet finds a cluster's machines, and holds each against the cluster file.
package fleet

import (
	"context"
	"net/netip"
	"sync"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/project"
	"github.com/parbake/parbake/pkg/secrets"
)

// DefaultConnections is how many workers a survey is logged in to at once.
const DefaultConnections = 64

// Options say how machines are reached.
type Options struct {
	SSH remote.Options
	// Adopt also accepts a named node by the user's known_hosts, or by the host key of an earlier keyGeneration.
	Adopt bool
	// Addresses says where machines are now, by name, if neither the file nor the API does.
	// The name POOL/MACHINE adds a machine to a pool.
	Addresses map[string]netip.Addr
	// Only limits a survey to these nodes, pools or machines of pools. Empty means all.
	Only []string
	// Connections replaces DefaultConnections.
	Connections int
	// Compiler replaces the project's own, to show what other secrets would change.
	Compiler *compile.Compiler
	// Progress, if set, is called as a survey begins, with the number of named nodes. The survey
	// calls step, concurrently, for each of them that it is done with, and calls end when it is over.
	Progress func(nodes int) (step, end func())
}

// A Fleet is a cluster file and the way to its machines. It is safe for concurrent use.
type Fleet struct {
	Cluster *cluster.Cluster
	Secrets *secrets.Bundle

	options  Options
	compiler *compile.Compiler
	reporter reporter
	ask      questions
	// ownHostKeys has the answer of hasOwnHostKey for each node that has been compiled.
	ownHostKeys sync.Map

	mu    sync.Mutex
	links map[string]*link
}

// Open needs the cluster's secrets to exist. It writes nothing.
func Open(_ context.Context, p *project.Project, options Options) (*Fleet, error) {
	bundle, err := p.ExistingSecrets()
	if err != nil {
		return nil, err
	}
	compiler := options.Compiler
	if compiler == nil {
		if compiler, err = p.Reveal(); err != nil {
			return nil, err
		}
	}
	f := &Fleet{
		Cluster:  p.Cluster(),
		Secrets:  bundle,
		options:  options,
		compiler: compiler,
		reporter: reporter{project: p},
		ask:      ofNodes,
		links:    map[string]*link{},
	}
	if err := f.checkOptions(); err != nil {
		return nil, err
	}
	return f, nil
}

// Close ends all connections, and so gives up their locks.
func (f *Fleet) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	var closing sync.WaitGroup
	for _, l := range f.links {
		if l.isOpen() {
			closing.Go(l.drop)
		}
	}
	closing.Wait()
}
