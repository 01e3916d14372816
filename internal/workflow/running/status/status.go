// Package status judges a survey of a cluster, and words it for people and for programs.
package status

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
)

// A Report is the state of a cluster. Its JSON is a promise to programs.
type Report struct {
	// InOrder is set if every node is, and the cluster has no problem.
	InOrder bool   `json:"inOrder"`
	Nodes   []Node `json:"nodes"`
	// Problems are those of the cluster as a whole.
	Problems []health.Problem `json:"problems,omitempty"`
	// UnlistedPools were not looked at, since nothing lists their machines.
	UnlistedPools []string `json:"unlistedPools,omitempty"`
}

// A Node is the state of one machine.
type Node struct {
	Name    string `json:"name"`
	Pool    string `json:"pool,omitempty"`
	Address string `json:"address,omitempty"`
	// InOrder is set if it is reachable, healthy and the same as the file, and no apply has left work on it.
	InOrder bool `json:"inOrder"`

	// Reachable is set if it let parbake in. Error says why it did not, or why it could then not be inspected.
	Reachable bool   `json:"reachable"`
	Error     string `json:"error,omitempty"`

	Healthy  bool             `json:"healthy"`
	Problems []health.Problem `json:"problems,omitempty"`
	// Ready is the condition of its Node object, if it has one.
	Ready       *bool        `json:"ready,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`

	Config       Config            `json:"config"`
	Digest       string            `json:"digest,omitempty"`
	WantedDigest string            `json:"wantedDigest,omitempty"`
	Effect       record.Effect     `json:"effect,omitempty"`
	Differences  drift.Differences `json:"differences,omitempty"`

	Transaction     *Transaction `json:"transaction,omitempty"`
	CordonedByApply bool         `json:"cordonedByApply,omitempty"`
}

// Config says how a node stands to the file.
type Config string

// The ways.
const (
	Same Config = "same"
	// Differs is a node that has another config than the file's.
	Differs Config = "differs"
	// Edited is a node that has the file's config, and has been changed by hand since.
	Edited Config = "edited"
	// Newer is a node that once had the file's config, and has moved on from it.
	Newer Config = "newer"
	// Removed is a machine that the API or etcd knows, and the file does not.
	Removed Config = "removed"
	Unknown Config = "unknown"
)

// A Certificate is the one that ends first on a node.
type Certificate struct {
	Path     string    `json:"path"`
	Expires  time.Time `json:"expires"`
	DaysLeft int       `json:"daysLeft"`
}

// A Transaction is a change that is not confirmed.
type Transaction struct {
	Phase  transaction.Phase `json:"phase"`
	Reason string            `json:"reason,omitempty"`
}

// isOpen reports whether a change is still under way.
func (t *Transaction) isOpen() bool { return t != nil && t.Phase != transaction.Reverted }

// Of judges the chosen machines of a survey.
func Of(c *cluster.Cluster, survey *fleet.Survey, now time.Time) *Report {
	r := &Report{Nodes: make([]Node, 0, len(survey.Machines)), UnlistedPools: survey.UnlistedPools}
	if survey.APIErr != nil {
		r.Problems = append(r.Problems, problem("api", "the API does not list the Nodes: %v", survey.APIErr))
	}
	if survey.EtcdErr != nil {
		r.Problems = append(r.Problems, problem("etcd", "etcd does not list its members: %v", survey.EtcdErr))
	}
	for _, m := range survey.Machines {
		if m.Chosen {
			r.Nodes = append(r.Nodes, judge(m, membershipProblems(c, survey, m), now))
		}
	}
	sawNothing := len(r.Nodes) == 0 && len(r.UnlistedPools) > 0
	anyAmiss := slices.ContainsFunc(r.Nodes, func(n Node) bool { return !n.InOrder })
	r.InOrder = len(r.Problems) == 0 && !anyAmiss && !sawNothing
	return r
}

func problem(topic, format string, args ...any) health.Problem {
	return health.Problem{Topic: topic, Message: redact.Message(fmt.Sprintf(format, args...))}
}

func judge(m *fleet.Machine, ofMembership []health.Problem, now time.Time) Node {
	n := Node{Name: m.Name, Pool: m.Pool(), WantedDigest: m.WantedDigest, Config: configOf(m)}
	if m.Address.IsValid() {
		n.Address = m.Address.String()
	}
	if m.Kube != nil {
		n.Ready = &m.Kube.Ready
		n.CordonedByApply = m.Kube.CordonedByApply
	}
	if m.Node == nil {
		return n
	}
	if m.Err != nil {
		n.Error = redact.Message(m.Err.Error())
		n.Reachable = letIn(m.Err)
		return n
	}

	n.Reachable = true
	n.Problems = slices.Concat(m.Health.Problems, ofMembership)
	n.Healthy = len(n.Problems) == 0
	if end := m.Health.Expiry; !end.IsZero() {
		n.Certificate = &Certificate{m.Health.Certificate, end, int(end.Sub(now) / (24 * time.Hour))}
	}
	n.Digest = m.Digest
	n.Effect = m.Differences.Effect()
	n.Differences = m.Differences
	if t := m.Transaction; t.Phase != transaction.None {
		n.Transaction = &Transaction{t.Phase, redact.Message(t.Reason)}
	}
	n.InOrder = n.Healthy && n.Config == Same && !n.Transaction.isOpen() && !n.CordonedByApply
	return n
}

// letIn reports whether the right machine answered, for all the error.
func letIn(err error) bool {
	_, failedLogin := errors.AsType[*fleet.LoginError](err)
	return !failedLogin &&
		!errors.Is(err, fleet.ErrNoAddress) &&
		!errors.Is(err, fleet.ErrWrongMachine) &&
		!errors.Is(err, remote.ErrLost)
}

func configOf(m *fleet.Machine) Config {
	// The release of the OS is no part of a config, so the digest says nothing of it.
	isInConfig := func(d drift.Difference) bool { return d.Name != "osRelease" }
	switch {
	case m.Node == nil:
		return Removed
	case m.Err != nil:
		return Unknown
	case m.Digest != m.WantedDigest && slices.Contains(m.Transaction.Superseded, m.WantedDigest):
		return Newer
	case m.Digest != m.WantedDigest:
		return Differs
	case len(m.Differences) == 0:
		return Same
	case slices.ContainsFunc(m.Differences, isInConfig) && !isMidway(m.Transaction.Phase):
		return Edited
	}
	return Differs
}

// isMidway reports whether the node may hold paths of two configs.
func isMidway(phase transaction.Phase) bool {
	return phase == transaction.Switching || phase == transaction.Reverting
}

// membershipProblems are those that the API and etcd see, and the node itself may not.
func membershipProblems(c *cluster.Cluster, survey *fleet.Survey, m *fleet.Machine) (problems []health.Problem) {
	if m.Node == nil {
		return nil
	}
	if c.RunsKubeadm() && m.Node.InKubernetes() && survey.APIErr == nil {
		if m.Kube == nil {
			problems = append(problems, problem("node", "the API has no Node of its name"))
		} else if !m.Kube.Ready {
			problems = append(problems, problem("node", "its Node is not Ready"))
		}
	}
	if slices.Contains(c.EtcdMembers(), m.Node) && survey.EtcdErr == nil {
		if m.Member == nil {
			problems = append(problems, problem("etcd", "it is not a member of etcd"))
		} else if m.Member.Learner {
			problems = append(problems, problem("etcd", "it is a learner, and has no vote yet"))
		}
	}
	return problems
}
