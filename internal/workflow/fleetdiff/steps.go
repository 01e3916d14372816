package fleetdiff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
)

// stage is a node's place in a roll-out. What others depend on goes first: an API server may
// be newer than a kubelet but never older, and new machines make room for draining old ones.
// etcd gets its new membership before any member that stays is wiped.
type stage uint8

const (
	untouched stage = iota
	newMembers
	promotedMembers
	movedMembers
	formerMembers
	etcdOnly
	controlPlane
	staleLabels
	added
	workers
	pools
	removed
)

func (s stage) reimages() bool { return stageSteps[s].Action == "re-image" }

// Step is one stage of a roll-out.
type Step struct {
	// Action is re-image, boot or retire; remove, snapshot or restore for etcd; or unlabel.
	Action string `json:"action"`
	// Role is etcd, control-plane, worker or pool, for nodes to re-image and for changes to etcd's members.
	Role  string   `json:"role,omitempty"`
	Nodes []string `json:"nodes"`
	// OneAtATime is set if each node must be healthy again before the next goes down.
	OneAtATime bool `json:"oneAtATime,omitempty"`
	// DeleteNode lists those of the nodes whose Node objects must be deleted while they are off.
	DeleteNode []string `json:"deleteNode,omitempty"`
	// Advice says the same in words.
	Advice string `json:"advice"`

	// member is the first of the nodes that is an etcd member afterwards.
	member string
}

var stageSteps = [...]Step{
	newMembers:      {Action: "boot", Role: "etcd", Advice: "Boot the new etcd members"},
	promotedMembers: {Action: "re-image", Role: "etcd", OneAtATime: true, Advice: "Re-image the nodes that become etcd members, one at a time"},
	movedMembers:    {Action: "re-image", Role: "etcd", OneAtATime: true, Advice: "Re-image the etcd member that moves"},
	formerMembers:   {Action: "remove", Role: "etcd", OneAtATime: true, Advice: "Take these out of etcd with parbake-etcdctl member remove"},
	etcdOnly:        {Action: "re-image", Role: "etcd", OneAtATime: true, Advice: "Re-image the etcd members, one at a time"},
	controlPlane:    {Action: "re-image", Role: "control-plane", OneAtATime: true, Advice: "Re-image the control plane, one node at a time"},
	staleLabels: {
		Action: "unlabel",
		Advice: "Take the changed or dropped labels of node-labels.json off these, with kubectl label node",
	},
	added:   {Action: "boot", Advice: "Boot what is new"},
	workers: {Action: "re-image", Role: "worker", Advice: "Re-image the workers, a few at a time"},
	pools:   {Action: "re-image", Role: "pool", Advice: "Replace the machines of these pools"},
	removed: {Action: "retire", Advice: "Retire what is gone"},
}

func stageOf(m *machine, config inspect.Config) stage {
	if m.node == nil {
		return stageOfConfig(config)
	}
	switch {
	case m.node.Has(cluster.RoleControlPlane):
		return controlPlane
	case m.node.Has(cluster.RoleEtcd):
		return etcdOnly
	case m.node.Pool:
		return pools
	}
	return workers
}

// stageOfConfig tells a node's roles from what it is given.
func stageOfConfig(config inspect.Config) stage {
	switch {
	case slices.ContainsFunc(config, func(e inspect.Entry) bool {
		return strings.HasPrefix(e.Name, "/etc/kubernetes/") && path.Base(e.Name) == "ca.key"
	}):
		return controlPlane
	case membersIn(config) > 0:
		return etcdOnly
	}
	return workers
}

func (c *comparison) steps() []Step {
	fate := c.etcdFate()
	all := stageSteps
	list := func(s stage, name string) { all[s].Nodes = append(all[s].Nodes, name) }
	for i, s := range c.stages {
		name, seat := c.matches[i].name(), c.seats[i]
		if c.staleLabels[name] && s != removed {
			list(staleLabels, name)
		}
		switch {
		case fate == etcdIsFounded:
		case seat.gained() && s == added:
			s = newMembers
		case seat.gained():
			s = promotedMembers
		case seat.moved && fate == etcdGoesOn:
			s = movedMembers
		case seat.lost() && fate != noMemberStays:
			list(formerMembers, name)
		}
		list(s, name)
		if c.registersAnew[i] {
			all[s].DeleteNode = append(all[s].DeleteNode, name)
		}
		if seat.after > 0 {
			all[s].member = cmp.Or(all[s].member, name)
		}
	}
	if fate == etcdGoesOn {
		addEtcdWaits(all[:])
	}
	steps := slices.DeleteFunc(all[untouched+1:], func(s Step) bool { return s.Nodes == nil })
	if fate.losesData() {
		return c.withRestore(steps, fate)
	}
	return steps
}

// addEtcdWaits names the check in the steps of all stages. parbake-etcd-wait returns only once
// every declared member has joined, so it comes after the last of those that join.
func addEtcdWaits(all []Step) {
	for s := movedMembers; s >= newMembers; s-- {
		if all[s].Nodes != nil {
			all[s].Advice += ", then run parbake-etcd-wait there"
			break
		}
	}
	for _, s := range []stage{etcdOnly, controlPlane} {
		if all[s].member != "" {
			all[s].Advice += ", and run parbake-etcd-wait on each member before you go on"
		}
	}
}

// withRestore puts a snapshot before the steps, and its restore behind the first that boots a member.
// The other members join that one.
func (c *comparison) withRestore(steps []Step, fate etcdFate) []Step {
	snapshot := Step{Action: "snapshot", Role: "etcd", Advice: "Take a snapshot of etcd, and copy it off the node"}
	for i, seat := range c.seats {
		if seat.before > 0 && (fate == noMemberStays || seat.after > 0) {
			snapshot.Nodes = append(snapshot.Nodes, c.matches[i].name())
		}
	}
	if fate == noMemberStays {
		snapshot.Advice = "Take a snapshot of etcd on one of these, copy it off, and power them all off"
	}
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.member != "" }); i >= 0 {
		steps[i].Advice += ", from a build with etcd.awaitRestore set"
		steps = slices.Insert(steps, i+1, Step{
			Action: "restore", Role: "etcd", Nodes: []string{steps[i].member},
			Advice: "Restore the snapshot with parbake-etcd-restore",
		})
	}
	if snapshot.Nodes == nil { // the old etcd is outside the fleet
		return steps
	}
	return slices.Insert(steps, 0, snapshot)
}
