package fleetdiff

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/inspect"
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
	formerMembers
	etcdOnly
	controlPlane
	added
	workers
	pools
	removed
)

// Step is one stage of a roll-out.
type Step struct {
	// Action is re-image, boot, retire, or remove for taking a member out of etcd.
	Action string `json:"action"`
	// Role is etcd, control-plane, worker or pool, for nodes to re-image and for changes to etcd's members.
	Role  string   `json:"role,omitempty"`
	Nodes []string `json:"nodes"`
	// OneAtATime is set if each node must be healthy again before the next goes down.
	OneAtATime bool `json:"oneAtATime,omitempty"`
	// Advice says the same in words.
	Advice string `json:"advice"`
}

var stageSteps = [...]Step{
	newMembers:      {Action: "boot", Role: "etcd", Advice: "Boot the new etcd members, and wait until they vote"},
	promotedMembers: {Action: "re-image", Role: "etcd", OneAtATime: true, Advice: "Re-image the nodes that become etcd members, one at a time"},
	formerMembers:   {Action: "remove", Role: "etcd", OneAtATime: true, Advice: "Take these out of etcd with parbake-etcdctl member remove"},
	etcdOnly:        {Action: "re-image", Role: "etcd", OneAtATime: true, Advice: "Re-image the etcd members, one at a time"},
	controlPlane:    {Action: "re-image", Role: "control-plane", OneAtATime: true, Advice: "Re-image the control plane, one node at a time"},
	added:           {Action: "boot", Advice: "Boot what is new"},
	workers:         {Action: "re-image", Role: "worker", Advice: "Re-image the workers, a few at a time"},
	pools:           {Action: "re-image", Role: "pool", Advice: "Replace the machines of these pools"},
	removed:         {Action: "retire", Advice: "Retire what is gone"},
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
	all := stageSteps
	add := func(s stage, i int) { all[s].Nodes = append(all[s].Nodes, c.matches[i].name()) }
	etcdGoesOn := slices.ContainsFunc(c.seats, seat.kept)
	for i, s := range c.stages {
		switch seat := c.seats[i]; {
		case !etcdGoesOn:
		case seat.gained() && s == added:
			s = newMembers
		case seat.gained():
			s = promotedMembers
		case seat.lost():
			add(formerMembers, i)
		}
		add(s, i)
	}
	return slices.DeleteFunc(all[untouched+1:], func(s Step) bool { return s.Nodes == nil })
}
