package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// Profile is what hosts with the same groups have in common. Thousands of
// hosts share a handful, so group variables are never copied to a host.
type Profile struct {
	Groups []*Group // ancestors included, weakest first

	layers []layer // weakest first
}

func (p *Profile) lookup(name string) *Var {
	for _, l := range slices.Backward(p.layers) {
		if v := l[name]; v != nil {
			return v
		}
	}
	return nil
}

// setGroupVar records a group variable that stands in the inventory file itself.
func (inv *Inventory) setGroupVar(group *Group, v *Var) error {
	if v.Name == "ansible_group_priority" {
		priority, err := strconv.Atoi(python.Str(v.Value))
		if err != nil {
			return errorAt(v.Pos, "ansible_group_priority must be a whole number")
		}
		group.priority = priority
		return nil
	}
	v.Group = group
	group.inline[v.Name] = v
	inv.Vars = append(inv.Vars, v)
	return nil
}

// reconcile hangs every group under "all", settles who is "ungrouped", and
// measures the depths that decide precedence.
func (inv *Inventory) reconcile() error {
	all := inv.groups["all"]
	ungrouped := inv.groups["ungrouped"]
	for _, group := range inv.Groups[1:] {
		if len(group.parents) == 0 {
			all.addChild(group, group.Pos)
		}
	}
	ungrouped.Hosts = nil
	ungrouped.has = map[*Host]bool{}
	for _, host := range inv.Hosts {
		host.direct = slices.DeleteFunc(host.direct, func(g *Group) bool { return g == all || g == ungrouped })
		if len(host.direct) == 0 {
			ungrouped.addHost(host)
		}
	}
	measured := map[*Group]bool{}
	for _, group := range inv.Groups {
		if err := measure(group, nil, measured); err != nil {
			return err
		}
	}
	return nil
}

// measure sets a group's depth to its longest path from the top. below holds
// the descendants that are waiting for it.
func measure(group *Group, below []*Group, measured map[*Group]bool) error {
	if measured[group] {
		return nil
	}
	below = append(below, group)
	for _, parent := range group.parents {
		if slices.Contains(below, parent) {
			return errorAt(parent.childAt[group],
				"making %s a child of %s closes a loop of groups", group.Name, parent.Name)
		}
		if len(below) <= maxGroupDepth {
			if err := measure(parent, below, measured); err != nil {
				return err
			}
		}
		group.depth = max(group.depth, parent.depth+1)
		if max(group.depth, len(below)) > maxGroupDepth {
			return errorAt(parent.childAt[group], "groups are nested more than %d deep", maxGroupDepth)
		}
	}
	measured[group] = true
	return nil
}

func (inv *Inventory) assignProfiles() {
	profiles := map[string]*Profile{}
	for _, host := range inv.Hosts {
		var key strings.Builder
		for _, group := range host.direct {
			key.WriteString(group.Name)
			key.WriteByte(0)
		}
		if profiles[key.String()] == nil {
			profiles[key.String()] = newProfile(host.direct)
		}
		host.Profile = profiles[key.String()]
	}
}

// newProfile stacks variables in Ansible's order. Any group_vars file, even
// that of "all", beats any group variable in the inventory file.
func newProfile(direct []*Group) *Profile {
	p := &Profile{Groups: reach(direct, func(g *Group) []*Group { return g.parents })}
	slices.SortFunc(p.Groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.Name, b.Name))
	})
	for _, group := range p.Groups {
		p.layers = append(p.layers, group.inline)
	}
	for _, group := range p.Groups {
		p.layers = append(p.layers, group.files)
	}
	p.layers = slices.DeleteFunc(p.layers, func(l layer) bool { return len(l) == 0 })
	return p
}
