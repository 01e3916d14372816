//go:build full

package etcd_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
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
	first.Await(t, patience, onPath+`
		id=$(parbake-etcdctl member list | awk -F', ' '$3 == "e3" { print $1 }')
		parbake-etcdctl member remove "$id"`)
	first.config = nodes[0].Ignition
	first.reimage(t)
	first.awaitVoters(t, 3)
	first.Expect(t, readKey, "yes")
}

func TestUpgradeRollsFromTheReleaseToTheDefault(t *testing.T) {
	cluster := newCluster(t, 3)
	cluster.Program = parbake.Released(t)
	members := newMembers(t, cluster)
	for _, m := range members {
		m.PowerOn(t)
	}
	members[0].awaitVoters(t, 3)
	members[0].Run(t, onPath+`parbake-etcdctl put kept yes`)

	cluster.Program = ""
	for _, minor := range []string{"3.6", "3.7"} {
		cluster.Run(t, "upgrade", parbake.File)
		for i, node := range cluster.Build(t) {
			members[i].config = node.Ignition
			members[i].reimage(t)
			members[i].Await(t, patience, onPath+`timeout 60 parbake-etcd-wait`)
		}
		members[0].Await(t, patience, `
			cd /etc/ssl/etcd/ssl
			curl --silent --cacert ca.pem --cert member.pem --key member-key.pem https://127.0.0.1:2379/version |
				grep -F '"etcdcluster":"`+minor+`.0"'`)
		members[0].Expect(t, readKey, "yes")
	}
}
