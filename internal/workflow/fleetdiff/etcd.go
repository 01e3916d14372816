package fleetdiff

import (
	"cmp"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
)

// membership is a node's place in etcd.
type membership struct {
	// sizeBefore and sizeAfter are those of the etcd of which the node is a member, or 0 where it is none.
	sizeBefore, sizeAfter int
	// moves is set if the member's address changes, so that the others look for it in vain until it is wiped.
	moves bool
}

func membershipOf(before, after node) membership {
	m := membership{sizeBefore: before.etcdSize(), sizeAfter: after.etcdSize()}
	addressChanges := before.record.Facts[record.EtcdAddress] != after.record.Facts[record.EtcdAddress]
	m.moves = m.wasMember() && m.willBeMember() && addressChanges
	return m
}

func (m membership) wasMember() bool    { return m.sizeBefore > 0 }
func (m membership) willBeMember() bool { return m.sizeAfter > 0 }
func (m membership) joins() bool        { return !m.wasMember() && m.willBeMember() }
func (m membership) leaves() bool       { return m.wasMember() && !m.willBeMember() }

// etcdSize returns the size of the etcd of which the node is a member, or 0.
func (n node) etcdSize() int {
	if !n.has(cluster.RoleEtcd) {
		return 0
	}
	return len(n.list(record.EtcdMembers))
}

// etcdFate is what a roll-out does to the data in etcd.
type etcdFate uint8

const (
	etcdSurvives etcdFate = iota
	etcdIsNew
	severalMembersMove
	pairLosesQuorum
	onlyMemberIsWiped
	noMemberStays
)

func (f etcdFate) losesData() bool {
	return f == onlyMemberIsWiped || f == noMemberStays
}

func (c *comparison) etcdFate() etcdFate {
	var (
		sizeBefore, sizeAfter           int
		leaving, moving, joining, wiped int
		anyReimaged                     bool
	)
	for _, o := range c.outcomes {
		m := o.membership
		sizeBefore = max(sizeBefore, m.sizeBefore)
		sizeAfter = max(sizeAfter, m.sizeAfter)
		anyReimaged = anyReimaged || o.stage.reimages()
		if m.leaves() || m.moves {
			leaving++
		}
		if m.moves {
			moving++
		}
		if m.joins() {
			joining++
		}
		if m.wasMember() && o.stage != removed {
			wiped++
		}
	}
	allMembersAreNew := joining > 0 && joining == sizeAfter
	// Members are added and removed first, so the new size is the one that counts.
	size := cmp.Or(sizeAfter, sizeBefore)
	switch {
	case leaving > 0 && leaving == sizeBefore:
		return noMemberStays
	case allMembersAreNew && anyReimaged: // the nodes had an etcd outside the fleet
		return noMemberStays
	case allMembersAreNew:
		return etcdIsNew
	case wiped > 0 && size == 1:
		return onlyMemberIsWiped
	case wiped > 0 && size == 2:
		return pairLosesQuorum
	case moving > 1:
		return severalMembersMove
	}
	return etcdSurvives
}

var etcdHazards = map[etcdFate]Hazard{
	severalMembersMove: {
		Topic:   "several etcd members move",
		Message: "each looks for the others at addresses that they do not have yet; change one address at a time",
	},
	pairLosesQuorum: {
		Topic: "etcd has two members",
		Message: "re-imaging a member erases its data and costs the quorum; " +
			"take a snapshot first, and restore it afterwards",
	},
	onlyMemberIsWiped: {
		Topic: "etcd has one member",
		Message: "all the cluster's data is lost when it is re-imaged; " +
			"take a snapshot, set etcd.awaitRestore: true, re-image it, and restore the snapshot",
	},
	noMemberStays: {
		Topic: "no etcd member stays",
		Message: "all the cluster's data is lost; keep a member until the new ones have joined, " +
			"or restore a snapshot into the new etcd before anything uses it",
	},
}
