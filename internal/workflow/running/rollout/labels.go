package rollout

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
)

// relabel gives the Node what its kubelet sets only when it first registers.
func (t *trial) relabel(ctx context.Context) error {
	if !joinsAPI(t.cluster, t.machine) {
		return nil
	}
	t.hasRelabelled = true
	if err := t.register(ctx, t.machine, t.note.facts(), t.machine.WantedFacts); err != nil {
		return err
	}
	if t.note.RoleLabels == "" {
		return nil
	}
	return t.relabelRoles(ctx, t.machine, t.note.RoleLabels)
}

// restoreLabels follows a revert. An earlier run may have got as far as the labels too.
func (t *trial) restoreLabels(ctx context.Context) error {
	m := t.machine
	from := m.WantedFacts
	if isInFlight(m) {
		from = m.Facts
	} else if !t.hasRelabelled {
		return nil
	}
	if m.Kube == nil {
		return nil
	}
	return poll(ctx, settleTime, func(ctx context.Context) error { return t.register(ctx, m, from, t.note.facts()) })
}

func (n note) facts() record.Facts {
	return record.Facts{record.KubeletLabels: n.Labels, record.KubeletTaints: n.Taints}
}

// register moves a Node from the labels and taints of one config to those of another, and leaves all others alone.
func (r *Rollout) register(ctx context.Context, m *fleet.Machine, from, to record.Facts) error {
	var marks kubeapi.Marks
	marks.DropLabels, marks.SetLabels = changes(from[record.KubeletLabels], to[record.KubeletLabels])
	marks.DropTaints, marks.SetTaints = changes(from[record.KubeletTaints], to[record.KubeletTaints])
	if marks.IsEmpty() {
		return nil
	}
	return r.withAPI(ctx, m, func(api kubeapi.API) error { return api.Mark(ctx, nodeName(m), marks) })
}

// changes compares two facts that are lists.
func changes(from, to string) (dropped, added []string) {
	without := func(list, other string) []string {
		return slices.DeleteFunc(strings.Split(list, ","), func(item string) bool {
			return item == "" || slices.Contains(strings.Split(other, ","), item)
		})
	}
	return without(from, to), without(to, from)
}

// roleLabelsPath holds the labels that a kubelet may not set. Each control-plane node adds those that a Node lacks.
const roleLabelsPath = "/etc/parbake/node-labels.json"

// A roleLabel is KEY=VALUE for a node, or for the machines of a pool.
type roleLabel struct {
	owner  string
	isPool bool
	label  string
}

func parseRoleLabels(text []byte) map[roleLabel]bool {
	var file struct{ Nodes, Pools map[string]map[string]string }
	_ = json.Unmarshal(text, &file) // a file that the control plane cannot read sets no label
	all := map[roleLabel]bool{}
	for isPool, owners := range map[bool]map[string]map[string]string{false: file.Nodes, true: file.Pools} {
		for owner, labels := range owners {
			for key, value := range labels {
				all[roleLabel{owner, isPool, key + "=" + value}] = true
			}
		}
	}
	return all
}

// relabelRoles drops each label of a control-plane node's former file that no such node gives any more.
// Until then it would come straight back. The nodes set the new value by themselves, if there is one.
func (r *Rollout) relabelRoles(ctx context.Context, changed *fleet.Machine, former string) error {
	stale := parseRoleLabels([]byte(former))
	for _, m := range r.servers(nil) {
		text, err := readFile(ctx, r.site.Reach(m), roleLabelsPath)
		if err != nil {
			return err
		}
		for label := range parseRoleLabels(text) {
			delete(stale, label)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return r.withAPI(ctx, changed, func(api kubeapi.API) error {
		nodes, err := api.Nodes(ctx)
		for _, n := range nodes {
			var marks kubeapi.Marks
			for l := range stale {
				if l.isPool && l.owner == n.Pool || !l.isPool && l.owner == n.Name {
					marks.DropLabels = append(marks.DropLabels, l.label)
				}
			}
			if err := api.Mark(ctx, n.Name, marks); err != nil {
				return err
			}
		}
		return err
	})
}
