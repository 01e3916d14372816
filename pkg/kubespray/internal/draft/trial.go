package draft

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// trySettings holds the settings that all nodes share against the checks of validate. It refuses an optional one that
// draws an error or a warning, and makes an error of any other a Question.
//
// The trial has a few made-up nodes. So it is as fast for any fleet, and works even if the real ones need a decision.
func (d *Draft) trySettings(path string) {
	isName := func(s *Setting) bool { return s.Key[0] == "name" }
	shared := slices.DeleteFunc(slices.Clone(d.Settings), isName)
	trial := &Draft{Settings: append(shared, &Setting{Key: []string{"name"}, Value: "trial"}), Nodes: d.standIns()}
	// A setting that is left out may leave another incomplete, so each change means another round.
	for changed := true; changed; {
		changed = trial.try(path)
	}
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

// standIns returns a control-plane node and a worker for each release of Kubernetes that such a node has.
func (d *Draft) standIns() (nodes []*Node) {
	type kind struct{ role, version string }
	seen := map[kind]bool{}
	add := func(role cluster.Role, version *Setting) {
		k := kind{role: string(role)}
		node := &Node{}
		if version != nil {
			k.version = flow(version.Value)
			node.Settings = []*Setting{{Key: version.Key, Value: version.Value, Optional: true}}
		}
		if seen[k] || len(nodes) == mostStandIns {
			return
		}
		seen[k] = true
		roles := []any{k.role}
		if nodes == nil {
			roles = append(roles, string(cluster.RoleEtcd))
		}
		node.Identity = []*Setting{
			{Key: []string{"name"}, Value: fmt.Sprint("trial-", len(nodes))},
			{Key: []string{"roles"}, Value: roles},
			{Key: []string{"ip"}, Value: fmt.Sprint("203.0.113.", len(nodes)+1)},
		}
		nodes = append(nodes, node)
	}
	for _, n := range d.Nodes {
		if n.ControlPlane {
			add(cluster.RoleControlPlane, n.version())
		}
	}
	if nodes == nil {
		add(cluster.RoleControlPlane, nil)
	}
	for _, n := range d.Nodes {
		if !n.ControlPlane && !n.EtcdOnly {
			add(cluster.RoleWorker, n.version())
		}
	}
	return nodes
}

// mostStandIns is more than the releases that a working cluster has.
const mostStandIns = 20

func (n *Node) version() *Setting {
	for _, s := range n.Settings {
		if slices.Equal(s.Key, []string{"kubernetes", "version"}) {
			return s
		}
	}
	return nil
}
