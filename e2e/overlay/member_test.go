package overlay_test

import (
	"fmt"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// A power cut closes no connection, and flanneld sets no deadline. It can hang on a dead etcd member in two ways:
// idle, in a watch, or in the question that it puts to each member in turn about every new lease.
func (o *overlay) loseMember(t *testing.T) {
	watcher, asker, lost := o.machines[0], o.machines[1], o.machines[2]
	watcher.watchThrough(t, lost)
	asker.watchThrough(t, asker)
	lost.power.PowerOff(t)
	expectNewLeasesReach(t, asker, watcher)
	o.moveLease(t, 1)
	o.containers[0].expectReaches(t, o.containers[1], vxlanMTU)

	lost.power.PowerOn(t)
	o.replaceContainer(t, 2)
	lost.Await(t, patience, etcdctl+"etcdctl endpoint health")
	o.expectMesh(t)
}

// expectNewLeasesReach stores as many leases as etcd has members, as new nodes would, and waits for routes to them.
func expectNewLeasesReach(t *testing.T, machines ...machine) {
	t.Helper()
	writer := machines[0]
	writer.Await(t, patience, etcdctl+"etcdctl put /test/quorum held")
	subnets := writer.freeSubnets(t, 3)
	for _, subnet := range subnets {
		const lease = `{"PublicIP": "192.0.2.%d", "BackendType": "vxlan", "BackendData": {"VNI": 1, "VtepMAC": "02:00:00:00:00:%02[1]x"}}`
		writer.Await(t, patience, etcdctl+fmt.Sprintf("etcdctl put $subnets/%s-24 '%s'", subnet, fmt.Sprintf(lease, subnet.As4()[2])))
	}
	for _, m := range machines {
		for _, subnet := range subnets {
			m.Await(t, m.patience, fmt.Sprintf(`ip route show %s/24 | grep flannel.1 ||
				{ ss -Htnop 'dport = 2379'; journalctl --unit flanneld --lines 3; false; }`, subnet))
		}
	}
}

// watchThrough restarts flanneld until it happens to watch for leases through this member, and is idle.
func (m machine) watchThrough(t *testing.T, member machine) {
	t.Helper()
	lab.Eventually(t, patience, func() error {
		// The connection that carries the watch is the one on which a padded lease arrives.
		watched := m.Run(t, etcdctl+`
			systemctl restart flanneld
			key=$(etcdctl get --prefix --keys-only --limit 1 $subnets)
			lease=$(etcdctl get --print-value-only $key)
			sleep 1
			for _ in 1 2 3; do etcdctl put --ignore-lease $key "$lease$(printf '%20000s')" >/dev/null; done
			etcdctl put --ignore-lease $key "$lease" >/dev/null
			sleep 1
			ss -Htinp --oneline 'dport = 2379' | grep flanneld | sed -E 's/.* ([0-9.]+):2379 .*bytes_received:([0-9]+).*/\2 \1/' |
				sort -n | tail -1 | cut -d' ' -f2`)
		if watched != member.ip {
			return fmt.Errorf("flanneld on %s watches through %s, want %s", m.Name(), watched, member.ip)
		}
		return nil
	})
}
