// Package fleet finds a cluster's machines, and holds each against the cluster file.
package fleet

import (
	"context"
	"net/netip"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/project"
)

// Options say how machines are reached.
type Options struct {
	SSH remote.Options
	// Adopt also accepts a named node by the user's known_hosts, or by the host key of an earlier keyGeneration.
	Adopt bool
	// Addresses says where machines are now, by name, if neither the file nor the API does.
	Addresses map[string]netip.Addr
	// Only limits a survey to these nodes, pools or machines of pools. Empty means all.
	Only []string
}

// A Fleet is a cluster file and the way to its machines. It is safe for concurrent use.
type Fleet struct {
	Cluster *cluster.Cluster
}

// Open needs the cluster's secrets to exist. It writes nothing.
func Open(ctx context.Context, p *project.Project, options Options) (*Fleet, error) {
	panic("unwritten")
}

// Close ends all connections, and so gives up their locks.
func (f *Fleet) Close() { panic("unwritten") }

// A Machine is what a survey found of one machine. It holds no config, and so is small.
type Machine struct {
	Name string
	// Node is its node or pool in the file. It is nil for a machine that only the API or etcd knows.
	Node *cluster.Node
	// Address is where it answered, or else where it was looked for.
	Address netip.Addr
	// Kube is its Node object, and Member its place in etcd. Either may be nil.
	Kube   *kubeapi.Node
	Member *etcdapi.Member
	// Chosen is false for a node outside Options.Only, which is surveyed since it runs etcd or the control plane.
	Chosen bool

	// Err says why it could not be inspected. All below is then zero.
	Err error
	// Digest and Facts are those of its own record. WantedDigest and WantedFacts are those of the file's config.
	Digest, WantedDigest string
	Facts, WantedFacts   record.Facts
	Differences          drift.Differences
	Health               *health.Report
	Transaction          *transaction.State
}

// A Survey is the state of a cluster at one time.
type Survey struct {
	// Machines are in the order of the file, then those of pools by name, then those that the file lacks.
	Machines []*Machine
	// APIErr and EtcdErr say why no node could list the Nodes or the members, in a cluster that has them.
	APIErr, EtcdErr error
}

// Survey inspects all machines in parallel, with one connection to each, and writes nothing.
// The connections to etcd members and the control plane stay open, and so do all in a small cluster.
func (f *Fleet) Survey(ctx context.Context) (*Survey, error) { panic("unwritten") }

// Shell returns the machine's open connection, or makes one. It tries the file's address, and then those that it had.
func (f *Fleet) Shell(ctx context.Context, m *Machine) (*remote.Session, error) { panic("unwritten") }

// Drop ends the machine's connection, so that the next Shell logs in anew.
func (f *Fleet) Drop(m *Machine) { panic("unwritten") }

// Inspect compiles the machine's config, and looks at the machine afresh.
func (f *Fleet) Inspect(ctx context.Context, m *Machine) (*drift.Wanted, *drift.Found, error) {
	panic("unwritten")
}
