package fleetdiff

import (
	"cmp"
	"slices"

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

func (s stage) reimages() bool {
	return stageSteps[s].Action == actionReimage
}

// The values of Step.Action.
const (
	actionReimage  = "re-image"
	actionBoot     = "boot"
	actionRetire   = "retire"
	actionUnlabel  = "unlabel"
	actionRemove   = "remove"
	actionSnapshot = "snapshot"
	actionRestore  = "restore"
)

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
	newMembers: {
		Action: actionBoot, Role: "etcd",
		Advice: "Boot the new etcd members",
	},
	promotedMembers: {
		Action: actionReimage, Role: "etcd", OneAtATime: true,
		Advice: "Re-image the nodes that become etcd members, one at a time",
	},
	movedMembers: {
		Action: actionReimage, Role: "etcd", OneAtATime: true,
		Advice: "Re-image the etcd member that moves",
	},
	formerMembers: {
		Action: actionRemove, Role: "etcd", OneAtATime: true,
		Advice: "Take these out of etcd with parbake-etcdctl member remove",
	},
	etcdOnly: {
		Action: actionReimage, Role: "etcd", OneAtATime: true,
		Advice: "Re-image the etcd members, one at a time",
	},
	controlPlane: {
		Action: actionReimage, Role: "control-plane", OneAtATime: true,
		Advice: "Re-image the control plane, one node at a time",
	},
	staleLabels: {
		Action: actionUnlabel,
		Advice: "Take the changed or dropped labels of node-labels.json off these, with kubectl label node",
	},
	added: {
		Action: actionBoot,
		Advice: "Boot what is new",
	},
	workers: {
		Action: actionReimage, Role: "worker",
		Advice: "Re-image the workers, a few at a time",
	},
	pools: {
		Action: actionReimage, Role: "pool",
		Advice: "Replace the machines of these pools",
	},
	removed: {
		Action: actionRetire,
		Advice: "Retire what is gone",
	},
}

// stageOf is the stage of a changed node whose place in etcd stays the same.
func stageOf(n node) stage {
	switch {
	case n.has(cluster.RoleControlPlane):
		return controlPlane
	case n.has(cluster.RoleEtcd):
		return etcdOnly
	case n.record.Pool:
		return pools
	}
	return workers
}

// stageWith moves a node up if it joins etcd, or gets another address in it.
func (o outcome) stageWith(fate etcdFate) stage {
	switch {
	case fate == etcdIsNew:
		return o.stage
	case o.membership.joins() && o.stage == added:
		return newMembers
	case o.membership.joins():
		return promotedMembers
	case o.membership.moves && fate == etcdSurvives:
		return movedMembers
	}
	return o.stage
}

func (c *comparison) steps() []Step {
	fate := c.etcdFate()
	hasStaleLabel := map[string]bool{}
	for _, o := range c.outcomes {
		for _, name := range o.staleLabels {
			hasStaleLabel[name] = true
		}
	}
	all := stageSteps
	for i, o := range c.outcomes {
		name := c.matches[i].name()
		if hasStaleLabel[name] && o.stage != removed {
			all[staleLabels].Nodes = append(all[staleLabels].Nodes, name)
		}
		if o.membership.leaves() && fate != etcdIsNew && fate != noMemberStays {
			all[formerMembers].Nodes = append(all[formerMembers].Nodes, name)
		}
		step := &all[o.stageWith(fate)]
		step.Nodes = append(step.Nodes, name)
		if o.deleteNode {
			step.DeleteNode = append(step.DeleteNode, name)
		}
		if o.membership.willBeMember() {
			step.member = cmp.Or(step.member, name)
		}
	}
	if fate == etcdSurvives {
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
	snapshot := Step{Action: actionSnapshot, Role: "etcd", Advice: "Take a snapshot of etcd, and copy it off the node"}
	for i, o := range c.outcomes {
		if o.membership.wasMember() && (fate == noMemberStays || o.membership.willBeMember()) {
			snapshot.Nodes = append(snapshot.Nodes, c.matches[i].name())
		}
	}
	if fate == noMemberStays {
		snapshot.Advice = "Take a snapshot of etcd on one of these, copy it off, and power them all off"
	}
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.member != "" }); i >= 0 {
		steps[i].Advice += ", from a build with etcd.awaitRestore set"
		steps = slices.Insert(steps, i+1, Step{
			Action: actionRestore, Role: "etcd", Nodes: []string{steps[i].member},
			Advice: "Restore the snapshot with parbake-etcd-restore",
		})
	}
	if snapshot.Nodes == nil { // the old etcd is outside the fleet
		return steps
	}
	return slices.Insert(steps, 0, snapshot)
}
