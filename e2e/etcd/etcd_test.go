// Package etcd_test wipes members of etcd, as re-imaging does.
package etcd_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

const (
	patience = 3 * time.Minute
	onPath   = "export PATH=$PATH:/opt/bin:/usr/local/bin\n"
	readKey  = onPath + `parbake-etcdctl get kept --print-value-only`
)

type member struct {
	*lab.Machine
	config []byte
}

func (m member) reimage(t *testing.T) {
	m.Wipe(t, m.config)
	m.PowerOn(t)
}

func (m member) awaitVoters(t *testing.T, count int) {
	t.Helper()
	m.Await(t, patience, onPath+fmt.Sprintf(`
		systemctl is-active etcd
		[[ $(parbake-etcdctl member list | grep -c ' started.*2379, false$') == %d ]]`, count))
}

// awaitReason waits until the member says why it does not start, and then demands that it stays down.
func (m member) awaitReason(t *testing.T, reason string) {
	t.Helper()
	m.Await(t, patience, `systemctl show -P StatusText etcd | grep -F '`+reason+`'`)
	m.Expect(t, `sleep 3; ls /var/lib/etcd`, "bootstrap")
}

// declare lists members on the two systems in turn.
func declare(count int) string {
	nodes := "nodes: ["
	for i := 1; i <= count; i++ {
		const node = `{name: e%d, os: %s, roles: [etcd], ip: 192.0.2.1%[1]d/24, mac: "52:54:00:00:00:1%[1]d"},`
		nodes += fmt.Sprintf(node, i, []string{"fcos", "flatcar"}[i%2])
	}
	return nodes + "]"
}

func newCluster(t *testing.T, count int) *parbake.Cluster {
	const settings = `
version: 1
name: demo
os: flatcar
flannel: {mode: docker}
dns: {nameservers: [192.0.2.53]}`
	return parbake.NewCluster(t, settings, declare(count))
}

// newMembers returns machines that are off.
func newMembers(t *testing.T, cluster *parbake.Cluster) []member {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	var members []member
	for _, node := range cluster.Build(t) {
		members = append(members, member{network.NewMachine(t, node.Spec), node.Ignition})
	}
	return members
}

func TestThreeMembersNeverForgetACluster(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 3)
	cluster.UseIntermediateAuthorities(t, "flannel-etcd")
	members := newMembers(t, cluster)
	first, second, third := members[0], members[1], members[2]

	// Two of three would be a quorum, but the third might hold an earlier cluster.
	third.PowerOn(t)
	second.PowerOn(t)
	second.awaitReason(t, "e1 does not answer")
	first.PowerOn(t)
	first.awaitVoters(t, 3)
	first.Run(t, onPath+`parbake-etcdctl put kept yes`)
	first.Run(t, `! curl -s --cacert /etc/ssl/etcd/ssl/ca.pem https://192.0.2.12:2379/version`)
	first.Run(t, `! curl -s --cacert /etc/ssl/etcd/ssl/ca.pem https://192.0.2.12:2382/answer`)

	// The list calls a wiped member started. The manual's check between two nodes is not misled.
	first.Wipe(t, first.config)
	second.awaitVoters(t, 3)
	second.Await(t, patience,
		onPath+`{ timeout 10 parbake-etcd-wait 2>&1 || true; } | grep 'waiting: e1 is not healthy'`)

	// It rejoins by itself, and once the check has passed, the next member can go.
	first.PowerOn(t)
	first.Await(t, patience, onPath+`timeout 60 parbake-etcd-wait`)
	second.Run(t, "sync")
	second.PowerOff(t)
	first.Await(t, patience, onPath+`parbake-etcdctl put written 'without e2'`)
	second.PowerOn(t)
	first.Expect(t, readKey, "yes")

	// Two are wiped while the third is off: they wait, also once it is back without a quorum.
	third.Run(t, onPath+`parbake-etcdctl snapshot save /var/backup.db; sync`)
	third.PowerOff(t)
	first.reimage(t)
	second.reimage(t)
	first.awaitReason(t, "e3 does not answer")
	second.awaitReason(t, "e3 does not answer")
	third.PowerOn(t)
	first.awaitReason(t, "e3 belongs to a cluster")

	// A restore on one member brings them all back.
	third.Run(t, onPath+`parbake-etcd-restore /var/backup.db`)
	for _, m := range members {
		m.awaitVoters(t, 3)
		m.Expect(t, readKey, "yes")
	}
	const refusal = "e2 still holds data"
	first.Expect(t, onPath+`{ parbake-etcd-restore /dev/null 2>&1 || true; } | grep -o '`+refusal+`'`, refusal)
}

func TestOneOfFiveRejoinsWhileAnotherIsOff(t *testing.T) {
	t.Parallel()
	members := newMembers(t, newCluster(t, 5))
	for _, m := range members {
		m.PowerOn(t)
	}
	members[0].awaitVoters(t, 5)
	members[0].Run(t, onPath+`parbake-etcdctl put kept yes`)
	members[4].PowerOff(t)
	members[1].reimage(t)
	members[1].awaitVoters(t, 5)
	members[1].Expect(t, readKey, "yes")
}

// etcd turns away a disk from another cluster by its ID, so a cluster that is founded again must not get the same.
func TestEachFoundingHasItsOwnID(t *testing.T) {
	t.Parallel()
	only := newMembers(t, newCluster(t, 1))[0]
	ids := map[string]bool{}
	for range 2 {
		only.reimage(t)
		only.awaitVoters(t, 1)
		ids[only.Run(t, onPath+`parbake-etcdctl member list --write-out=fields | grep ClusterID`)] = true
	}
	if len(ids) != 2 {
		t.Errorf("both clusters have %v", ids)
	}
}
