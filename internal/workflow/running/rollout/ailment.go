package rollout

import (
	"fmt"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
)

func subject(p health.Problem) string { return strings.TrimSuffix(p.Topic, ".service") }

// isVital reports whether, with this problem, a node no longer does its part for the cluster.
func isVital(p health.Problem) bool {
	return subject(p) == health.Etcd || subject(p) == health.APIServer
}

// lacks reports whether a machine's etcd or API server is known not to work.
func lacks(m *fleet.Machine, topic string) bool {
	if m.Health == nil {
		return false
	}
	for _, p := range m.Health.Problems {
		if subject(p) == topic {
			return true
		}
	}
	return false
}

func servesEtcd(m *fleet.Machine) bool { return m.Err == nil && runsEtcd(m) && !lacks(m, health.Etcd) }
func servesAPI(m *fleet.Machine) bool {
	return m.Err == nil && runsAPI(m) && !lacks(m, health.APIServer)
}

// ailment says why the cluster cannot count on a machine, or nothing.
// Other problems, such as a backup that fails, are no reason to stop: the change may be their cure.
func ailment(m *fleet.Machine) string {
	if m.Err != nil {
		return fmt.Sprintf("%s is down (%v)", m.Name, m.Err)
	}
	if isInFlight(m) {
		return m.Name + " is in the middle of another change"
	}
	if m.Health != nil {
		for _, p := range m.Health.Problems {
			if isVital(p) {
				return fmt.Sprintf("%s is not healthy (%s)", m.Name, p.Message)
			}
		}
	}
	return ""
}

func isAiling(m *fleet.Machine) bool { return ailment(m) != "" }

// mayTouch fails if a member of etcd or of the control plane has to stay as it is, for the sake of another.
// One that ails may be mended beside others that do, if it gives the cluster nothing that they lack.
func mayTouch(m *fleet.Machine, others []*fleet.Machine) error {
	for _, other := range others {
		if other == m || !isAiling(other) {
			continue
		}
		isUnknown := other.Err != nil || isInFlight(other)
		isNeeded := lacks(other, health.Etcd) && servesEtcd(m) || lacks(other, health.APIServer) && servesAPI(m)
		if isUnknown || isNeeded || !isAiling(m) {
			return fmt.Errorf("%s, so apply does not touch a second node of etcd or the control plane, such as %s; "+
				"bring %s back, or put another node in its place in the file", ailment(other), m.Name, other.Name)
		}
	}
	return nil
}
