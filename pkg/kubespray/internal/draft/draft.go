// Package draft lays out a cluster file for people to read, and checks it with
// the real loader and compiler so that each problem leads back to the inventory.
package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// Setting is one key of the cluster file.
type Setting struct {
	Key     []string
	Value   any // see package python
	Comment string
	From    []*vars.Value

	// Optional says to leave the setting out if a check objects to it, rather than ask the user.
	Optional bool
	// Refusal is why an optional setting was left out.
	Refusal string
	// ReplacedBy is a later setting of the same key, which was written in its place.
	ReplacedBy *Setting
	// Question is a decision that the user must make here, though the loader would not object.
	Question string
	// Marked is set if the setting was written with a FIXME.
	Marked bool
}

// Source returns the first variable behind the setting that the user set, or nil.
func (s *Setting) Source() *vars.Value {
	for _, v := range s.From {
		if v.Def != nil {
			return v
		}
	}
	return nil
}

func (s *Setting) is(key ...string) bool { return slices.Equal(s.Key, key) }

// Node is one entry of nodes.
type Node struct {
	Pos          diag.Position
	Identity     []*Setting // name, roles and addresses
	Settings     []*Setting // what could also stand in a group or at the top
	ControlPlane bool
	// EtcdOnly marks a node on which settings of Kubernetes and flannel have no effect.
	EtcdOnly bool

	own    []*Setting
	groups []any
}

// Draft is a cluster file in the making.
type Draft struct {
	Pos      diag.Position // the inventory, for problems that no line of it caused
	Settings []*Setting
	Nodes    []*Node
}

type group struct {
	name     string
	settings []*Setting
	users    int
}

// settingIDs gives the same number to the settings that read the same, which the file may then state once.
type settingIDs map[*Setting]int

func (d *Draft) numberSettings() settingIDs {
	ids := settingIDs{}
	byText := map[string]int{}
	for _, node := range d.Nodes {
		for _, s := range node.Settings {
			if _, seen := ids[s]; !seen {
				text := strings.Join(s.Key, "\x00") + "\x00" + flow(s.Value)
				if _, seen := byText[text]; !seen {
					byText[text] = len(byText)
				}
				ids[s] = byText[text]
			}
		}
	}
	return ids
}

// shareRefusals leaves a refused setting out for every node that has the same.
func (ids settingIDs) shareRefusals() {
	reasons := map[int]string{}
	for s, id := range ids {
		reasons[id] = max(reasons[id], s.Refusal)
	}
	for s, id := range ids {
		s.Refusal = reasons[id]
	}
}

func isRefused(s *Setting) bool { return s.Refusal != "" }

// hoist returns the top of the file. A setting goes there if every node has its
// key, and most have its value; the others override it.
func (d *Draft) hoist(ids settingIDs) (top []*Setting, hoisted map[int]bool) {
	holders := map[int]int{}
	keyOf := map[int]string{}
	inKubernetes := 0
	for _, node := range d.Nodes {
		if !node.EtcdOnly {
			inKubernetes++
		}
		node.Settings = slices.DeleteFunc(node.Settings, isRefused)
		for _, s := range node.Settings {
			holders[ids[s]]++
			if holders[ids[s]] == 1 {
				keyOf[ids[s]] = strings.Join(s.Key, "\x00")
			}
		}
	}
	keyHolders := map[string]int{}
	for id, count := range holders {
		keyHolders[keyOf[id]] += count
	}
	top = slices.DeleteFunc(slices.Clone(d.Settings), isRefused)
	hoisted = map[int]bool{}
	for _, node := range d.Nodes {
		for _, s := range node.Settings {
			id := ids[s]
			everyone := len(d.Nodes)
			if s.Key[0] == "kubernetes" || s.Key[0] == "flannel" {
				everyone = inKubernetes
			}
			if !hoisted[id] && 2*holders[id] > everyone && keyHolders[keyOf[id]] == everyone {
				hoisted[id] = true
				top = append(top, s)
			}
		}
	}
	return top, hoisted
}

// gather makes a group of the settings that several nodes have from one group
// of the inventory, and leaves each node the rest. No two of a node's groups
// share a key, so their order does not matter.
func (d *Draft) gather(ids settingIDs, hoisted map[int]bool) (groups []*group) {
	bySignature := map[string]*group{}
	candidates := make([][]*group, len(d.Nodes))
	for i, node := range d.Nodes {
		var origins []*group
		for _, s := range node.Settings {
			if !hoisted[ids[s]] {
				origins = addByOrigin(origins, s)
			}
		}
		for _, g := range origins {
			signature := []byte(g.name)
			for _, s := range g.settings {
				signature = fmt.Append(signature, " ", ids[s])
			}
			shared := bySignature[string(signature)]
			if shared == nil {
				shared = g
				bySignature[string(signature)] = g
				groups = append(groups, g)
			}
			shared.users++
			candidates[i] = append(candidates[i], shared)
		}
	}
	groups = nameGroups(groups)
	for i, node := range d.Nodes {
		node.own, node.groups = nil, nil
		for _, g := range candidates[i] {
			if g.isWorthwhile() {
				node.groups = append(node.groups, g.name)
			} else {
				node.own = append(node.own, g.settings...)
			}
		}
	}
	return groups
}

func addByOrigin(origins []*group, s *Setting) []*group {
	name := ""
	if v := s.Source(); v != nil && v.Def.Group != nil {
		name = v.Def.Group.Name
	}
	i := slices.IndexFunc(origins, func(g *group) bool { return g.name == name })
	if i < 0 {
		return append(origins, &group{name: name, settings: []*Setting{s}})
	}
	origins[i].settings = append(origins[i].settings, s)
	return origins
}

func (g *group) isWorthwhile() bool { return g.name != "" && g.users > 1 }

// nameGroups tells apart the groups that one inventory group split into.
func nameGroups(groups []*group) []*group {
	groups = slices.DeleteFunc(groups, func(g *group) bool { return !g.isWorthwhile() })
	taken := map[string]bool{}
	next := map[string]int{}
	for _, g := range groups {
		if g.name == "all" {
			g.name = "common"
		}
		for base := g.name; taken[g.name]; next[base]++ {
			g.name = fmt.Sprintf("%s-%d", base, next[base]+2)
		}
		taken[g.name] = true
	}
	return groups
}
