//go:build full

package etcd_test

import (
	"strings"
	"testing"
)

func TestOneMemberGrowsToThreeAndOutlivesTheOthers(t *testing.T) {
	cluster := newCluster(t, 1)
	alone := cluster.Build(t)[0].Ignition
	cluster.Merge(t, declare(3))
	members := newMembers(t, cluster)
	first, added := members[0], members[1:]
	expectWhole := func() {
		t.Helper()
		for _, m := range members {
			m.awaitVoters(t, 3)
			m.Expect(t, readKey, "yes")
		}
	}

	first.Wipe(t, alone)
	first.PowerOn(t)
	first.awaitVoters(t, 1)
	first.Run(t, onPath+`parbake-etcdctl put kept yes`)
	for _, m := range added {
		m.PowerOn(t)
	}
	expectWhole()
	first.reimage(t)
	expectWhole()

	// The quorum is lost, and there is no snapshot.
	for _, m := range added {
		m.PowerOff(t)
	}
	first.Run(t, onPath+`parbake-etcd-restore /var/lib/etcd/member/snap/db --skip-hash-check`)
	for _, m := range added {
		m.reimage(t)
	}
	expectWhole()
}

// This is the order that parbake diff gives.
func TestADeadMemberIsReplacedByAnother(t *testing.T) {
	cluster := newCluster(t, 3)
	members := newMembers(t, cluster)
	for _, m := range members {
		m.PowerOn(t)
	}
	first, dead := members[0], members[2]
	first.awaitVoters(t, 3)
	first.Run(t, onPath+`parbake-etcdctl put kept yes`)

	cluster.Merge(t, strings.NewReplacer("e3", "e4", ".13/", ".14/").Replace(declare(3)))
	nodes := cluster.Build(t)
	dead.Wipe(t, nodes[2].Ignition)
	replacement := dead
	replacement.PowerOn(t)
	replacement.awaitVoters(t, 4)
	first.Await(t, patience, onPath+`parbake-etcdctl member remove "$(parbake-etcdctl member list | awk -F', ' '$3 == "e3" { print $1 }')"`)
	first.config = nodes[0].Ignition
	first.reimage(t)
	first.awaitVoters(t, 3)
	first.Expect(t, readKey, "yes")
}
