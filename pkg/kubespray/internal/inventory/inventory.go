// Package inventory reads a static Ansible inventory as Ansible does, and
// remembers the line that each host and variable came from. It evaluates no
// template and knows nothing of Kubespray.
package inventory

import (
	"fmt"
	"maps"
	"slices"

	"github.com/parbake/parbake/pkg/diag"
)

// Limits past which an inventory is refused.
const (
	maxRange       = 10_000    // hosts in one pattern: the most that a cluster may have
	maxHosts       = 100_000   // hosts in all, those outside the cluster included
	maxAssignments = 5_000_000 // memberships and host variables, once ranges are expanded
	maxGroupDepth  = 64
	maxFileSize    = 64 << 20
	maxValueSize   = 4 << 20 // items and bytes in one variable, once aliases are expanded
	maxValueDepth  = 100
)

// Inventory is a set of hosts, their groups and their variables.
type Inventory struct {
	Dir       string   // the folder that holds group_vars and host_vars
	Hosts     []*Host  // in order of first mention
	Groups    []*Group // likewise; "all" is first
	Vars      []*Var   // every definition that was read, in effect or not
	Encrypted []string // files that ansible-vault hides whole

	hosts       map[string]*Host
	groups      map[string]*Group
	extra       layer
	assignments int
	warnings    diag.List
}

// Var is one definition of a variable.
type Var struct {
	Name  string
	Value any // see package python; templates are still text
	Pos   diag.Position
	Group *Group // the group that it is set on; nil for a host's or an extra variable
	Extra bool   // given with -e
}

type layer map[string]*Var

// Host is a machine.
type Host struct {
	Name    string
	Pos     diag.Position // its first mention
	Profile *Profile      // set by LoadVars

	direct []*Group
	vars   layer
}

// Group is a named set of hosts and of other groups.
type Group struct {
	Name  string
	Pos   diag.Position
	Hosts []*Host // its own, without those of its children

	children, parents []*Group
	childAt           map[*Group]diag.Position
	has               map[*Host]bool
	inline, files     layer
	depth, priority   int
}

// Error is a reason to refuse an inventory.
type Error struct {
	Pos     diag.Position
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%v: %s", e.Pos, e.Message) }

func errorAt(pos diag.Position, format string, args ...any) error {
	return &Error{pos, fmt.Sprintf(format, args...)}
}

func newInventory(dir string) *Inventory {
	inv := &Inventory{Dir: dir, hosts: map[string]*Host{}, groups: map[string]*Group{}, extra: layer{}}
	inv.addGroup("all", diag.Position{})
	inv.addGroup("ungrouped", diag.Position{})
	return inv
}

// Host returns the host of that name, or nil.
func (inv *Inventory) Host(name string) *Host { return inv.hosts[name] }

// Group returns the group of that name, or nil.
func (inv *Inventory) Group(name string) *Group { return inv.groups[name] }

// Warnings lists what was passed over while reading.
func (inv *Inventory) Warnings() diag.List { return inv.warnings }

// Members returns the hosts of a group and of its descendants in Ansible's
// order, which is breadth first. A group that does not exist has none.
func (inv *Inventory) Members(name string) []*Host {
	if inv.groups[name] == nil {
		return nil
	}
	var members []*Host
	seen := map[*Host]bool{}
	for _, group := range reach([]*Group{inv.groups[name]}, func(g *Group) []*Group { return g.children }) {
		for _, host := range group.Hosts {
			if !seen[host] {
				seen[host] = true
				members = append(members, host)
			}
		}
	}
	return members
}

// Join adds the members of other groups to a group, as Ansible's group_by does
// during a play. Call it before LoadVars.
func (inv *Inventory) Join(name string, others ...string) {
	for _, other := range others {
		for _, host := range inv.Members(other) {
			if inv.groups[name] == nil {
				group := inv.addGroup(name, inv.groups[other].Pos)
				group.depth = 1
				inv.groups["all"].addChild(group, group.Pos)
			}
			inv.groups[name].addHost(host)
		}
	}
}

// reach returns the groups and all that next leads to from them, each once.
func reach(start []*Group, next func(*Group) []*Group) []*Group {
	var found []*Group
	seen := map[*Group]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if group := queue[0]; !seen[group] {
			seen[group] = true
			found = append(found, group)
			queue = append(queue, next(group)...)
		}
	}
	return found
}

func (inv *Inventory) addGroup(name string, pos diag.Position) *Group {
	group := inv.groups[name]
	if group == nil {
		group = &Group{
			Name: name, Pos: pos, priority: 1,
			childAt: map[*Group]diag.Position{}, has: map[*Host]bool{}, inline: layer{}, files: layer{},
		}
		inv.groups[name] = group
		inv.Groups = append(inv.Groups, group)
	}
	return group
}

func (g *Group) addHost(host *Host) {
	if !g.has[host] {
		g.has[host] = true
		g.Hosts = append(g.Hosts, host)
		host.direct = append(host.direct, g)
	}
}

func (g *Group) addChild(child *Group, pos diag.Position) {
	if _, ok := g.childAt[child]; !ok {
		g.childAt[child] = pos
		g.children = append(g.children, child)
		child.parents = append(child.parents, g)
	}
}

// addHosts puts every host that a pattern names into a group, with its variables.
func (inv *Inventory) addHosts(group *Group, pattern string, pos diag.Position, vars []*Var) error {
	names, port, err := expandPattern(pattern)
	if err != nil {
		return errorAt(pos, "%v", err)
	}
	inv.assignments += len(names) * (1 + len(vars))
	if inv.assignments > maxAssignments {
		return errorAt(pos,
			"the inventory expands to more than %d group memberships and host variables", maxAssignments)
	}
	inv.Vars = append(inv.Vars, vars...)
	for _, name := range names {
		host := inv.hosts[name]
		if host == nil {
			if len(inv.Hosts) == maxHosts {
				return errorAt(pos, "the inventory has more than %d hosts", maxHosts)
			}
			host = &Host{Name: name, Pos: pos, vars: make(layer, len(vars))}
			if port != 0 {
				host.vars["ansible_port"] = &Var{Name: "ansible_port", Value: port, Pos: pos}
			}
			inv.hosts[name] = host
			inv.Hosts = append(inv.Hosts, host)
		}
		group.addHost(host)
		for _, v := range vars {
			host.vars[v.Name] = v
		}
	}
	return nil
}

// Lookup returns the definition of a variable that wins on a host, or nil.
func (inv *Inventory) Lookup(host *Host, name string) *Var {
	if v := inv.extra[name]; v != nil {
		return v
	}
	if v := host.vars[name]; v != nil {
		return v
	}
	return host.Profile.lookup(name)
}

// Winners finds the definitions that are in effect on any of the hosts, and
// the first host on which each is.
func (inv *Inventory) Winners(hosts []*Host) map[*Var]*Host {
	winners := map[*Var]*Host{}
	claim := func(host *Host, v *Var) bool {
		if winners[v] == nil && inv.Lookup(host, v.Name) == v {
			winners[v] = host
		}
		return winners[v] != nil
	}
	// A profile's variables are tried again only while hosts override them.
	unclaimed := map[*Profile][]*Var{}
	for _, host := range hosts {
		pending, seen := unclaimed[host.Profile]
		if !seen {
			shared := layer{}
			for _, l := range host.Profile.layers {
				maps.Copy(shared, l)
			}
			maps.Copy(shared, inv.extra)
			pending = slices.Collect(maps.Values(shared))
		}
		unclaimed[host.Profile] = slices.DeleteFunc(pending, func(v *Var) bool { return claim(host, v) })
		for _, v := range host.vars {
			claim(host, v)
		}
	}
	return winners
}
