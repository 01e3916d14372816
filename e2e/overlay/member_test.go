package overlay_test

import (
	"fmt"
	"testing"
)

// A power cut closes no connection, and flanneld sets no deadline. It can hang on a dead etcd member in two ways:
// idle, in a watch, or in the question that it puts to each member in turn about every new lease.
func (o *overlay) loseMember(t *testing.T) {
	watcher, asker, lost := o.machines[0], o.machines[1], o.machines[2]
	asker.watchThrough(t, asker)
	watcher.watchThrough(t, lost)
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
		const format = `{"PublicIP": "192.0.2.%d", "BackendType": "vxlan", ` +
			`"BackendData": {"VNI": 1, "VtepMAC": "02:00:00:00:00:%02[1]x"}}`
		lease := fmt.Sprintf(format, subnet.As4()[2])
		writer.Await(t, patience, etcdctl+fmt.Sprintf("etcdctl put $subnets/%s-24 '%s'", subnet, lease))
	}
	for _, m := range machines {
		for _, subnet := range subnets {
			m.Await(t, m.patience, fmt.Sprintf(`ip route show %s/24 | grep flannel.1 ||
				{ ss -Htnop 'dport = 2379'; journalctl --unit flanneld --lines 3; false; }`, subnet))
		}
	}
}

// watchThrough leaves flanneld idle and connected to all three members, with its watch for leases on this one.
func (m machine) watchThrough(t *testing.T, member machine) {
	t.Helper()
	others := "OUTPUT --protocol tcp --syn --dport 2379 ! --destination " + member.ip + " --jump DROP"
	m.Run(t, "iptables --wait --insert "+others+"; systemctl restart flanneld")
	expectNewLeasesReach(t, m)
	m.Run(t, "iptables --wait --delete "+others)
	m.Await(t, patience, "ss -Htnp state established 'dport = 2379' | grep -c flanneld | grep -x 3 && sleep 2")
}
