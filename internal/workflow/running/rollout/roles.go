package rollout

import (
	"errors"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
)

// wants reports whether the file gives a machine a role.
func wants(m *fleet.Machine, role cluster.Role) bool { return m.Node != nil && m.Node.Has(role) }

// plays reports whether a machine has a role now. The file stands in for a record that is not at hand.
func plays(m *fleet.Machine, role cluster.Role) bool {
	if m.Record == nil {
		return wants(m, role)
	}
	return slices.Contains(m.Record.Roles, string(role))
}

func runsEtcd(m *fleet.Machine) bool { return m.Member != nil || plays(m, cluster.RoleEtcd) }
func runsAPI(m *fleet.Machine) bool  { return plays(m, cluster.RoleControlPlane) }

// isControl reports whether a machine is, or is to be, a member of etcd or of the control plane.
func isControl(m *fleet.Machine) bool {
	return runsEtcd(m) || runsAPI(m) || wants(m, cluster.RoleEtcd) || wants(m, cluster.RoleControlPlane)
}

// isLeaving reports whether the file has dropped a machine.
func isLeaving(m *fleet.Machine) bool { return m.Node == nil }

func leadsEtcd(m *fleet.Machine) bool { return m.Health != nil && m.Health.LeadsEtcd }

// hasAPI reports whether the cluster has an API server that apply can call.
func hasAPI(c *cluster.Cluster) bool { return c.RunsKubeadm() && len(c.ControlPlane()) > 0 }

// joinsAPI reports whether the file gives a machine a Node.
func joinsAPI(c *cluster.Cluster, m *fleet.Machine) bool {
	return hasAPI(c) && m.Node != nil && m.Node.InKubernetes()
}

// isNew reports whether a node has never been in the cluster.
// Only etcd and the API can tell, so a Docker worker never is.
func isNew(c *cluster.Cluster, s *fleet.Survey, m *fleet.Machine) bool {
	if m.Node == nil || m.Node.Pool || m.Kube != nil || m.Member != nil {
		return false
	}
	if !errors.Is(m.Err, remote.ErrUnreachable) && (m.Err == nil || formerOwner(s, m) == nil) {
		return false
	}
	if wants(m, cluster.RoleEtcd) {
		return s.EtcdErr == nil && slices.ContainsFunc(s.Machines, isMember)
	}
	return joinsAPI(c, m) && s.APIErr == nil
}

// nodeName is the name of a machine's Node, which a kubelet puts in lower case.
func nodeName(m *fleet.Machine) string { return strings.ToLower(m.Name) }

func isMember(m *fleet.Machine) bool { return m.Member != nil }

// formerOwner returns the leaving machine whose address a node takes, as it does when it is renamed.
func formerOwner(s *fleet.Survey, m *fleet.Machine) *fleet.Machine {
	for _, other := range s.Machines {
		if isLeaving(other) && other.Address.IsValid() && other.Address == m.Node.AccessAddress() {
			return other
		}
	}
	return nil
}

func phaseOf(m *fleet.Machine) transaction.Phase {
	if m.Transaction == nil {
		return transaction.None
	}
	return m.Transaction.Phase
}

// isInFlight reports whether a machine has a change that it may yet take back.
func isInFlight(m *fleet.Machine) bool { return phaseOf(m).IsInFlight() }

// movesInEtcd reports whether a member gets another address, at which the others would look for it in vain.
func movesInEtcd(m *fleet.Machine) bool {
	from, to := m.Facts[record.EtcdAddress], m.WantedFacts[record.EtcdAddress]
	return from != "" && to != "" && from != to
}

// minorOf returns the minor of a version such as v1.37.3, or 0.
func minorOf(version string) int {
	var v cluster.Version
	_ = v.UnmarshalText([]byte(strings.TrimPrefix(version, "v"))) // one that cannot be read is unknown
	return v.Minor
}

func filter(machines []*fleet.Machine, keep func(*fleet.Machine) bool) (kept []*fleet.Machine) {
	for _, m := range machines {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}
