//go:build full

package overlay_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// The bonds name their members, and get their addresses from DHCP by the nodes' MACs. The switch speaks
// no LACP, so each bond falls back to one card.
func TestWireGuard(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	nodes := newCluster(t, standin.Flatcar, `
flannel: {backend: wireguard}
link: {bond: {members: [eth0, eth1], mode: 802.3ad}}
nodes:
  - {name: flatcar, roles: [etcd, worker], ip: 192.0.2.11, mac: ["52:54:00:00:00:11", "52:54:00:00:01:11"]}
  - {name: fcos, os: fcos, ip: 192.0.2.12, mac: ["52:54:00:00:00:12", "52:54:00:00:01:12"]}`).Build(t)
	network.ServeDNS(t, lab.DHCP(parbake.Leases(nodes))...)
	hosts := bootVMs(t, network, nodes, lab.VMSpec{NICOptions: "speed=1000,duplex=full"})
	a, b := hosts[0].startContainer(t), hosts[1].startContainer(t)
	const mtu = 1420
	a.expectReaches(t, b, mtu)
	b.expectReaches(t, a, mtu)
	a.host.Expect(t, "ip -json route get "+b.ip.String()+" | jq -r '.[0].dev'", "flannel-wg")
	for _, h := range hosts {
		h.Expect(t, "cat /sys/class/net/bond0/bonding/{mode,lacp_rate,xmit_hash_policy}",
			"802.3ad 4\nfast 1\nlayer3+4 1")
		h.Expect(t, "wc -w </sys/class/net/bond0/bonding/slaves", "2")
	}
}

func TestFiveMembers(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	machines := newMachines(t, network, newCluster(t, standin.Flatcar, `
link: {interface: eth0}
nodes:
  - {name: a, roles: [etcd, worker], ip: 192.0.2.11/24}
  - {name: b, roles: [etcd, worker], ip: 192.0.2.12/24, os: fcos}
  - {name: c, roles: [etcd], ip: 192.0.2.13/24}
  - {name: d, roles: [etcd], ip: 192.0.2.14/24, os: fcos}
  - {name: e, roles: [etcd], ip: 192.0.2.15/24}`).Build(t))
	for _, i := range []int{3, 1, 4, 0, 2} {
		machines[i].power.PowerOn(t)
		machines[i].Await(t, patience, "systemctl is-active parbake-download")
	}
	machines[0].Await(t, patience, etcdctl+`
		etcdctl endpoint health
		test $(etcdctl member list | grep -c ', started,') = 5`)
	machines[1].awaitOverlay(t)

	machines[3].power.PowerOff(t)
	machines[4].power.PowerOff(t)
	machines[0].power.Reboot(t)
	machines[0].awaitOverlay(t)
	machines[0].startContainer(t).expectReaches(t, machines[1].startContainer(t), vxlanMTU)
}

// A watch that resumes at a revision which etcd has compacted must start over, as flanneld does since 0.28.9.
func TestEtcdCompactsItsHistoryAndRestarts(t *testing.T) {
	t.Parallel()
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	machines := boot(t, network, newCluster(t, standin.Flatcar, twoNodes).Build(t))
	member, worker := machines[0], machines[1]
	a, b := member.startContainer(t), worker.startContainer(t)
	a.expectReaches(t, b, vxlanMTU)

	member.Run(t, etcdctl+`
		etcdctl put /test/history old
		etcdctl compact $(etcdctl put --write-out json /test/history new | jq .header.revision)
		systemctl kill --signal KILL etcd`)
	worker.Await(t, patience, "journalctl --unit flanneld | grep -i compact")
	b.expectReaches(t, a, vxlanMTU)

	// flanneld first tries at length to delete routes to its own subnet, which it never had.
	worker.patience = 6 * time.Minute
	start := time.Now()
	expectNewLeasesReach(t, worker)
	t.Logf("new leases arrive again after %v", time.Since(start).Round(time.Second))
}

// TestLeaseToDockerd logs how long a waiting node takes from a valid subnet.env to the start of dockerd.
// It is not parallel, so that other machines do not slow it.
func TestLeaseToDockerd(t *testing.T) {
	m := bootWithoutEtcd(t, standin.Flatcar)
	var delays []time.Duration
	for range 7 {
		out := m.Run(t, `
			systemctl stop docker flannel-wait
			rm -f /run/flannel/{subnet,docker}.env
			sleep 0.2
			systemctl start --no-block docker
			sleep 0.3
			`+writeLease(goodLease)+`
			written=${EPOCHREALTIME/.}
			systemctl start docker
			started=$(systemctl show --timestamp us+utc --value --property ExecMainStartTimestamp docker)
			echo $(($(date --date "$started" +%s%6N) - written))`)
		microseconds, err := strconv.Atoi(out)
		if err != nil {
			t.Fatal(err)
		}
		delays = append(delays, (time.Duration(microseconds) * time.Microsecond).Round(time.Millisecond))
	}
	slices.Sort(delays)
	t.Logf("from subnet.env to dockerd: median %v of %v", delays[len(delays)/2], delays)
}
