package rollout

import (
	"context"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// A note is what a trial has to know of the time before the switch. The node keeps it, for a run that carries on.
type note struct {
	Effect record.Effect `json:"effect"`
	// NeedsLogin is set if the change could lock the operator out.
	NeedsLogin bool `json:"needsLogin,omitempty"`
	// Excused are the topics of the problems that the node had, and that the change leaves alone.
	Excused []string `json:"excused,omitempty"`
	// Labels and Taints are the node's former facts, and RoleLabels its former node-labels.json, if that changes.
	Labels     string `json:"labels,omitempty"`
	Taints     string `json:"taints,omitempty"`
	RoleLabels string `json:"roleLabels,omitempty"`
}

// notReadyTopic is the excuse of a node that was not Ready.
const notReadyTopic = "kubelet-not-ready"

// noteOf takes no change for a re-image.
func (r *Rollout) noteOf(
	ctx context.Context, m *fleet.Machine, differences drift.Differences, change *transaction.Change,
) (note, error) {
	n := note{
		Effect:     differences.Effect(),
		NeedsLogin: slices.ContainsFunc(differences, mayBearOnLogin),
		Labels:     m.Facts[record.KubeletLabels],
		Taints:     m.Facts[record.KubeletTaints],
	}
	if change != nil {
		n.Excused = r.excuses(m, differences, change)
	}
	if !slices.ContainsFunc(differences, func(d drift.Difference) bool { return d.Name == roleLabelsPath }) {
		return n, nil
	}
	text, err := readFile(ctx, r.site.Reach(m), roleLabelsPath)
	n.RoleLabels = string(text)
	return n, err
}

// mayBearOnLogin knows only what does not, since a snippet can lock a user out from any path.
func mayBearOnLogin(d drift.Difference) bool {
	harmless := []string{record.Path, "/etc/sysctl.d/", "/etc/kubernetes/", "/etc/etcd/", "/etc/ssl/etcd/"}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(d.Name, prefix) }
	return d.Effect == record.Reboot || d.Effect != record.API && !slices.ContainsFunc(harmless, hasPrefix)
}

func (r *Rollout) excuses(m *fleet.Machine, differences drift.Differences, change *transaction.Change) (all []string) {
	touches := func(name string) bool {
		for _, h := range change.Handlers {
			if strings.Contains(h.Name, name) {
				return true
			}
		}
		return slices.ContainsFunc(differences, func(d drift.Difference) bool { return strings.Contains(d.Name, name) })
	}
	for _, p := range m.Health.Problems {
		if !isVital(p) && !touches(subject(p)) {
			all = append(all, p.Topic)
		}
	}
	wasNotReady := r.survey.APIErr == nil && (m.Kube == nil || !m.Kube.Ready)
	if joinsAPI(r.cluster, m) && wasNotReady && !touches("kubelet") {
		all = append(all, notReadyTopic)
	}
	return all
}
