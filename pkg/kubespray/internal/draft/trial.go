package draft

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// trySettings holds the cluster's settings and the kubelets' against the checks of validate. It refuses an optional
// one that draws an error or a warning, and makes an error of any other a Question.
//
// A trial has a few made-up nodes. So it is as fast for any fleet, and works even if the real ones need a decision.
func (d *Draft) trySettings(path string) {
	ids := d.numberSettings()
	// The floating address has to suit the real nodes, so only their file can judge it.
	needsRealNodes := func(s *Setting) bool { return s.is("name") || s.is("kubernetes", "vip") }
	shared := slices.DeleteFunc(slices.Clone(d.Settings), needsRealNodes)
	shared = append(shared, &Setting{Key: []string{"name"}, Value: "trial"})
	kinds := d.kindsOfNode(ids)
	// Each trial needs a control plane, and the first kind is one.
	for i := 1; i == 1 || i < len(kinds); i += mostStandIns {
		batch := slices.Concat(kinds[:1], kinds[i:min(i+mostStandIns, len(kinds))])
		trial := &Draft{Settings: slices.Clone(shared), Nodes: standIns(batch)}
		// A setting that is left out may leave another incomplete, so each change means another round.
		for changed := true; changed; {
			changed = trial.try(path)
		}
	}
	ids.shareRefusals()
}

func (d *Draft) try(path string) (changed bool) {
	ids := d.numberSettings()
	lines := d.write(ids)
	c, found := cluster.Parse(path, render(lines))
	if c == nil {
		return refuseOptional(lines, found, path, ids) || d.setAside(lines, found, path)
	}
	compiler, found := compile.New(c, nil)
	if compiler != nil {
		found = append(found, compiler.Check()...)
	}
	for _, p := range found {
		switch s := settingAt(lines, p, path); {
		case s == nil || p.Severity == diag.Note:
		case s.Optional && s.Refusal == "":
			s.Refusal = p.Message
			changed = true
		case !s.Optional && p.Severity == diag.Error:
			s.Question = p.Message
		}
	}
	ids.shareRefusals()
	return changed
}

// setAside takes what the loader refuses out of the trial. The real file gets the same errors, and marks them.
func (d *Draft) setAside(lines []line, found diag.List, path string) (changed bool) {
	for _, p := range found {
		s := settingAt(lines, p, path)
		if i := slices.Index(d.Settings, s); i >= 0 && p.Severity == diag.Error {
			d.Settings = slices.Delete(d.Settings, i, i+1)
			changed = true
		}
	}
	return changed
}

func settingAt(lines []line, p diag.Problem, path string) *Setting {
	if l := lineOf(lines, p, path); l != nil {
		return l.culprit(p)
	}
	return nil
}

// kindsOfNode returns one node for each role and set of Kubernetes settings, the control plane first.
func (d *Draft) kindsOfNode(ids settingIDs) (kinds []*Node) {
	seen := map[string]bool{}
	add := func(n *Node) {
		kind := &Node{ControlPlane: n.ControlPlane}
		signature := fmt.Append(nil, n.ControlPlane)
		for _, s := range n.Settings {
			if s.Key[0] == "kubernetes" {
				kind.Settings = append(kind.Settings, s)
				signature = fmt.Append(signature, " ", ids[s])
			}
		}
		if !seen[string(signature)] {
			seen[string(signature)] = true
			kinds = append(kinds, kind)
		}
	}
	for _, n := range d.Nodes {
		if n.ControlPlane {
			add(n)
		}
	}
	if kinds == nil {
		add(&Node{ControlPlane: true})
	}
	for _, n := range d.Nodes {
		if !n.ControlPlane && !n.EtcdOnly {
			add(n)
		}
	}
	return kinds
}

// mostStandIns keeps a trial within a small pod network.
const mostStandIns = 15

func standIns(kinds []*Node) (nodes []*Node) {
	for i, kind := range kinds {
		roles := []any{string(cluster.RoleWorker)}
		if kind.ControlPlane {
			roles[0] = string(cluster.RoleControlPlane)
		}
		if i == 0 {
			roles = append(roles, string(cluster.RoleEtcd))
		}
		node := &Node{Identity: []*Setting{
			{Key: []string{"name"}, Value: fmt.Sprint("trial-", i)},
			{Key: []string{"roles"}, Value: roles},
			{Key: []string{"ip"}, Value: fmt.Sprint("203.0.113.", i+1)},
		}}
		for _, s := range kind.Settings {
			// Whether a release suits the others is for the real file to say.
			if s.is("kubernetes", "version") {
				s = &Setting{Key: s.Key, Value: s.Value, Optional: true}
			}
			node.Settings = append(node.Settings, s)
		}
		nodes = append(nodes, node)
	}
	return nodes
}
