package fleet

import (
	"net/netip"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
)

// A Machine is what a survey found of one machine. It holds no config, and so is small.
// Machines that are alike share their facts and differences, so those must not be changed.
type Machine struct {
	Name string
	// Node is its node or pool in the file. It is nil for a machine that only the API or etcd knows,
	// and a survey does not log in to such a one.
	Node *cluster.Node
	// Address is where it answered, or else where it was looked for.
	Address netip.Addr
	// Kube is its Node object, and Member its place in etcd. Either may be nil.
	Kube   *kubeapi.Node
	Member *etcdapi.Member
	// Chosen is false for a node outside Options.Only, which is surveyed since it runs etcd or the control plane.
	Chosen bool
	// WantedDigest and WantedFacts are those of the file's config.
	WantedDigest string
	WantedFacts  record.Facts

	// Err says why it could not be inspected. All below is then zero.
	Err error
	// Digest and Facts are those of its own record.
	Digest string
	Facts  record.Facts
	// Record is kept only of a node that runs etcd or the control plane.
	Record *record.Record
	// FromMemory is set if it was booted live.
	FromMemory  bool
	Differences drift.Differences
	// Handlers names what would run to remove the differences, if that takes less than a reboot.
	Handlers    []string
	Health      *health.Report
	Transaction *transaction.State
}

// Pool returns the name of the machine's pool, or nothing.
func (m *Machine) Pool() string {
	switch {
	case m.Node != nil && m.Node.Pool:
		return m.Node.Name
	case m.Node == nil && m.Kube != nil:
		return m.Kube.Pool
	}
	return ""
}

// isCore reports whether the file has the machine run etcd or the control plane.
func (m *Machine) isCore() bool {
	return m.Node != nil && (m.Node.Has(cluster.RoleEtcd) || m.Node.Has(cluster.RoleControlPlane))
}
