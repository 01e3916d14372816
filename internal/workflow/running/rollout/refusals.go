package rollout

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/namelist"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

func (p *planner) refuse(format string, args ...any) {
	p.plan.Refusals = append(p.plan.Refusals, fmt.Sprintf(format, args...))
}

// refuseOlderFile keeps a stale checkout from undoing a colleague's change. Configs have no date, so the nodes tell.
func (p *planner) refuseOlderFile() {
	var ahead []string
	for _, m := range p.survey.Machines {
		hadIt := m.Transaction != nil && slices.Contains(m.Transaction.Superseded, m.WantedDigest)
		if m.Chosen && hadIt && m.Digest != m.WantedDigest {
			ahead = append(ahead, m.Name)
		}
	}
	if len(ahead) > 0 && !p.options.Rollback {
		p.refuse("the file is older than the cluster: %s had this config, and moved on from it; "+
			"get the newest file, or give --rollback to go back", list(ahead))
	}
}

func (p *planner) refuseHazards() {
	told := map[string]bool{}
	for _, s := range p.plan.Steps {
		if s.Action != Update && s.Action != Reimage {
			continue
		}
		for _, h := range compile.Hazards(s.machine.Facts, s.machine.WantedFacts) {
			if !told[h.Topic] && (h.Fact != record.EtcdMembers || !p.carriesOutMembership()) {
				told[h.Topic] = true
				p.hazard(fleetdiff.Hazard{Topic: h.Topic, Old: h.Old, New: h.New, Message: h.Message}.String())
			}
		}
	}
	p.refuseMassRemoval()
}

func (p *planner) hazard(text string) {
	if p.options.Force {
		p.warn(text)
	} else {
		p.refuse("%s (--force goes on all the same)", text)
	}
}

// carriesOutMembership reports whether members only come and go, around some that stay where they are.
func (p *planner) carriesOutMembership() bool {
	return len(p.staying) > 0 && !slices.ContainsFunc(p.staying, movesInEtcd)
}

// refuseMassRemoval guards against a file that has been cut short, or is not this cluster's.
func (p *planner) refuseMassRemoval() {
	var removed []string
	takesMember := false
	for _, s := range p.plan.Steps {
		if s.Action == Remove && s.isTaken() {
			removed = append(removed, s.Node)
			takesMember = takesMember || isMember(s.machine)
		}
	}
	known := filter(p.survey.Machines, func(m *fleet.Machine) bool { return isLeaving(m) || m.Err == nil })
	if takesMember && len(p.staying) == 0 {
		p.refuse("the file keeps no member of etcd, and all the cluster's data would be lost; " +
			"keep one until the new ones have joined")
	} else if 2*len(removed) > len(known) {
		p.hazard(fmt.Sprintf("the file drops %d of the cluster's %d machines (%s); check that it is the right file",
			len(removed), len(known), list(removed)))
	}
}

// refuseSkew keeps each kubelet from getting ahead of an API server.
// Source: https://kubernetes.io/releases/version-skew-policy/#kubelet
func (p *planner) refuseSkew() {
	oldest, minor := p.oldestAPIServer()
	for _, s := range p.plan.Steps {
		m := s.machine
		if s.stage != changingWorkers || !s.isTaken() || !joinsAPI(p.cluster, m) {
			continue
		}
		if wanted := m.Node.Kubernetes.Version.Minor; oldest != nil && wanted > minor && wanted != runningMinor(m) {
			p.refuse("%s would run Kubernetes 1.%d while the API server of %s runs 1.%d; "+
				"apply the file to the whole control plane first", m.Name, wanted, oldest.Name, minor)
			return
		}
	}
}

// oldestAPIServer looks ahead to when the workers' turn comes.
func (p *planner) oldestAPIServer() (oldest *fleet.Machine, lowest int) {
	for _, m := range filter(p.pillars(), runsAPI) {
		minor := runningMinor(m)
		if slices.ContainsFunc(p.plan.Steps, func(s Step) bool {
			return s.machine == m && s.isTaken() && s.stage.isControl()
		}) {
			if !wants(m, cluster.RoleControlPlane) {
				continue
			}
			minor = m.Node.Kubernetes.Version.Minor
		}
		if minor != 0 && (oldest == nil || minor < lowest) {
			oldest, lowest = m, minor
		}
	}
	return oldest, lowest
}

// runningMinor is that of a machine's kubelet, and so of its API server. It is 0 if the API does not tell.
func runningMinor(m *fleet.Machine) int {
	if m.Kube == nil {
		return 0
	}
	return minorOf(m.Kube.KubeletVersion)
}

// refuseSecondNode plays the plan through, and takes each step to leave its node healthy or gone.
func (p *planner) refuseSecondNode() {
	others := p.pillars()
	for _, s := range p.plan.Steps {
		if !s.stage.isControl() || !s.isTaken() || s.stage == removingDead {
			continue
		}
		if s.stage != reviving {
			if err := mayTouch(s.machine, others); err != nil {
				p.refuse("%v", err)
				return
			}
		}
		others = filter(others, func(m *fleet.Machine) bool { return m != s.machine })
	}
}

// list names a few nodes, and counts the rest.
func list(names []string) string { return namelist.Some(namelist.Sorted(names), 8) }
