package fleetdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
)

// A seat is a node's place in etcd.
type seat struct {
	// before and after are the size of the etcd of which the node is a member, or 0 where it is none.
	before, after int
	// moved is set if the member's address changes, so that the others look for it in vain until it is wiped.
	moved bool
}

func (s seat) gained() bool { return s.before == 0 && s.after > 0 }
func (s seat) lost() bool   { return s.before > 0 && s.after == 0 }

// etcdSize returns one side of a machine's seat. It reads the config only if there is no cluster file.
func (s Side) etcdSize(m *machine, config inspect.Config) int {
	if m.node == nil {
		return membersIn(config)
	}
	if m.node.Has(cluster.RoleEtcd) {
		return len(s.cluster.EtcdMembers())
	}
	return 0
}

// membersIn returns the size of the etcd of which a config makes a member, or 0.
func membersIn(config inspect.Config) int {
	for _, e := range config {
		if list := etcdMembers.find(e); list != "" {
			return 1 + strings.Count(list, ",")
		}
	}
	return 0
}

func memberMoves(before, after inspect.Config) bool {
	const file, key = "/etc/etcd/etcd.env", "ETCD_INITIAL_ADVERTISE_PEER_URLS"
	from, to := variable(before, file, key), variable(after, file, key)
	return from != "" && to != "" && from != to
}

// etcdFate is what a roll-out does to the data in etcd.
type etcdFate uint8

const (
	etcdGoesOn etcdFate = iota
	etcdIsFounded
	severalMembersMove
	pairLosesQuorum
	onlyMemberIsWiped
	noMemberStays
)

func (f etcdFate) losesData() bool { return f == onlyMemberIsWiped || f == noMemberStays }

func (c *comparison) etcdFate() etcdFate {
	var sizeBefore, sizeAfter, leaving, moving, joining, wiped int
	for i, s := range c.seats {
		sizeBefore, sizeAfter = max(sizeBefore, s.before), max(sizeAfter, s.after)
		if s.lost() || s.moved {
			leaving++
		}
		if s.moved {
			moving++
		}
		if s.gained() {
			joining++
		}
		if s.before > 0 && c.stages[i] != removed {
			wiped++
		}
	}
	founded := joining > 0 && joining == sizeAfter
	reimaged := slices.ContainsFunc(c.stages, stage.reimages)
	// Members are added and removed first, so the new size is the one that counts.
	switch size := cmp.Or(sizeAfter, sizeBefore); {
	case leaving > 0 && leaving == sizeBefore:
		return noMemberStays
	case founded && reimaged: // the nodes had an etcd outside the fleet
		return noMemberStays
	case founded:
		return etcdIsFounded
	case wiped > 0 && size == 1:
		return onlyMemberIsWiped
	case wiped > 0 && size == 2:
		return pairLosesQuorum
	case moving > 1:
		return severalMembersMove
	}
	return etcdGoesOn
}

var etcdHazards = map[etcdFate][]Hazard{
	severalMembersMove: {{
		Topic:   "several etcd members move",
		Message: "each looks for the others at addresses that they do not have yet; change one address at a time",
	}},
	pairLosesQuorum: {{
		Topic: "etcd has two members",
		Message: "re-imaging a member erases its data and costs the quorum; " +
			"take a snapshot first, and restore it afterwards",
	}},
	onlyMemberIsWiped: {{
		Topic: "etcd has one member",
		Message: "all the cluster's data is lost when it is re-imaged; " +
			"take a snapshot, set etcd.awaitRestore: true, re-image it, and restore the snapshot",
	}},
	noMemberStays: {{
		Topic: "no etcd member stays",
		Message: "all the cluster's data is lost; keep a member until the new ones have joined, " +
			"or restore a snapshot into the new etcd before anything uses it",
	}},
}
