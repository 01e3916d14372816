package overlay_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

const ownKernel = `
flannel: {checksumOffload: false}
link: {vlan: 10, bond: {mode: active-backup}, mtu: 1400}
host:
  modules: [loop]
  sysctls: {vm.max_map_count: 262144, net.bridge.bridge-nf-filter-pppoe-tagged: 1}
  ntp: [192.0.2.2]
nodes:
  - {name: flatcar, roles: [etcd, worker], ip: 192.0.2.11/24, mac: ["52:54:00:00:00:11", "52:54:00:00:01:11"]}
  - {name: fcos, os: fcos, ip: 192.0.2.12/24, mac: ["52:54:00:00:00:12", "52:54:00:00:01:12"]}`

// plainPeer spares the emulator: the second node runs etcd, and has no bond or VLAN, so it needs no kernel of its own.
const plainPeer = `
link: {vlan: null, bond: null}
nodes:
  - name: flatcar
    ip: 192.0.2.11/24
    mac: ["52:54:00:00:00:11", "52:54:00:00:01:11"]
    link: {vlan: 10, bond: {mode: active-backup}}
  - {name: fcos, os: fcos, roles: [etcd, worker], ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}`

// bootOwnKernel returns the VMs with their nodes, and the host of the second node.
// Only the full suite makes that one a VM too.
func bootOwnKernel(t *testing.T) (vms []host, nodes []parbake.Node, peer host) {
	t.Helper()
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	onTrunk := lab.VMSpec{VLAN: 10}
	if suite.Full {
		nodes = newCluster(t, standin.Flatcar, ownKernel).Build(t)
		vms = bootVMs(t, network, nodes, onTrunk)
		return vms, nodes, vms[1]
	}
	nodes = newCluster(t, standin.Flatcar, ownKernel, plainPeer).Build(t)
	peer = boot(t, network, nodes[1:])[0].host
	return bootVMs(t, network, nodes[:1], onTrunk), nodes[:1], peer
}

// TestOwnKernel boots VMs with static addresses on a VLAN over a bond. The switch drops
// their untagged frames, and there is no DHCP.
func TestOwnKernel(t *testing.T) {
	if !suite.Full {
		// One VM leaves a core to the other tests, and two do not.
		t.Parallel()
	}
	vms, nodes, peer := bootOwnKernel(t)
	flatcar := vms[0]
	a, b := flatcar.startContainer(t), peer.startContainer(t)
	const mtu = 1350

	t.Run("the overlay runs on the VLAN", func(t *testing.T) {
		a.expectReaches(t, b, mtu)
		for i, h := range vms {
			h.Expect(t, `ip -details -json link show flannel.1 | jq -r '.[0].linkinfo.info_data | .link, .local'`,
				"vlan10\n"+h.ip)
			h.Expect(t, "cat /sys/class/net/vlan10/lower_bond0/address", nodes[i].MACs[0])
			h.Expect(t, "cd /sys/class/net/vlan10/lower_bond0; echo lower_*", "lower_eth0 lower_eth1")
		}
	})
	t.Run("modules load before their sysctls", func(t *testing.T) {
		for _, h := range vms {
			h.Expect(t, "cat /sys/module/{br_netfilter,loop}/initstate", "live\nlive")
			h.Expect(t, "sysctl -n net.bridge.bridge-nf-call-iptables kernel.panic vm.max_map_count", "1\n10\n262144")
			// This one is 0 when the module loads, so only a later write makes it 1.
			h.Expect(t, "sysctl -n net.bridge.bridge-nf-filter-pppoe-tagged", "1")
		}
	})
	t.Run("udev leaves flannel.1 its address", func(t *testing.T) {
		for _, h := range vms {
			h.Expect(t, "udevadm info --query property --property ID_NET_LINK_FILE --value /sys/class/net/flannel.1",
				"/etc/systemd/network/50-flannel.link")
			h.Await(t, h.patience, etcdctl+"etcdctl get --prefix $subnets | grep $(</sys/class/net/flannel.1/address)")
			h.Expect(t, "ethtool --show-features flannel.1 | grep -o 'tx-checksum-ip-generic.*'",
				"tx-checksum-ip-generic: off")
		}
	})
	t.Run("timesyncd has the site's server", func(t *testing.T) {
		const servers = "timedatectl show-timesync --value --property SystemNTPServers --property FallbackNTPServers"
		flatcar.Expect(t, servers, "192.0.2.2")
	})
	t.Run("no unit has failed", func(t *testing.T) {
		for _, h := range vms {
			h.Await(t, h.patience, "systemctl is-system-running")
		}
	})
	t.Run("the bond loses its active card", func(t *testing.T) {
		for _, h := range vms {
			h.Run(t, "ip link set $(</sys/class/net/bond0/bonding/active_slave) down")
		}
		b.expectReaches(t, a, mtu)
	})
}
