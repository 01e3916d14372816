package overlay_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// TestOwnKernel boots one VM of each shape, with static addresses on a VLAN over a bond. The switch drops
// untagged frames, and there is no DHCP.
func TestOwnKernel(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	nodes := newCluster(t, standin.Flatcar, `
flannel: {checksumOffload: false}
link: {vlan: 10, bond: {mode: active-backup}, mtu: 1400}
host:
  modules: [loop]
  sysctls: {vm.max_map_count: 262144, net.bridge.bridge-nf-filter-pppoe-tagged: 1}
  ntp: [192.0.2.2]
nodes:
  - {name: flatcar, roles: [etcd, worker], ip: 192.0.2.11/24, mac: ["52:54:00:00:00:11", "52:54:00:00:01:11"]}
  - {name: fcos, os: fcos, ip: 192.0.2.12/24, mac: ["52:54:00:00:00:12", "52:54:00:00:01:12"]}`).Build(t)
	hosts := bootVMs(t, network, nodes, lab.VMSpec{VLAN: 10})
	a, b := hosts[0].startContainer(t), hosts[1].startContainer(t)
	const mtu = 1350

	t.Run("the overlay runs on the VLAN", func(t *testing.T) {
		a.expectReaches(t, b, mtu)
		for i, h := range hosts {
			h.Expect(t, `ip -details -json link show flannel.1 | jq -r '.[0].linkinfo.info_data | .link, .local'`, "vlan10\n"+h.ip)
			h.Expect(t, "cd /sys/class/net/vlan10/lower_bond0; cat address; echo lower_*", nodes[i].MACs[0]+"\nlower_eth0 lower_eth1")
		}
	})
	t.Run("modules load before their sysctls", func(t *testing.T) {
		for _, h := range hosts {
			h.Expect(t, "cat /sys/module/{br_netfilter,loop}/initstate", "live\nlive")
			h.Expect(t, "sysctl -n net.bridge.bridge-nf-call-iptables kernel.panic vm.max_map_count", "1\n10\n262144")
			// This one is 0 when the module loads, so only a later write makes it 1.
			h.Expect(t, "sysctl -n net.bridge.bridge-nf-filter-pppoe-tagged", "1")
		}
	})
	t.Run("udev leaves flannel.1 its address", func(t *testing.T) {
		for _, h := range hosts {
			h.Expect(t, "udevadm info --query property --property ID_NET_LINK_FILE --value /sys/class/net/flannel.1", "/etc/systemd/network/50-flannel.link")
			h.Await(t, h.patience, etcdctl+"etcdctl get --prefix $subnets | grep $(</sys/class/net/flannel.1/address)")
			h.Expect(t, "ethtool --show-features flannel.1 | grep -o 'tx-checksum-ip-generic.*'", "tx-checksum-ip-generic: off")
		}
	})
	t.Run("timesyncd has the site's server", func(t *testing.T) {
		hosts[0].Expect(t, "timedatectl show-timesync --value --property SystemNTPServers --property FallbackNTPServers", "192.0.2.2")
	})
	t.Run("no unit has failed", func(t *testing.T) {
		for _, h := range hosts {
			h.Await(t, h.patience, "systemctl is-system-running")
		}
	})
	t.Run("the bond loses its active card", func(t *testing.T) {
		for _, h := range hosts {
			h.Run(t, "ip link set $(</sys/class/net/bond0/bonding/active_slave) down")
		}
		b.expectReaches(t, a, mtu)
	})
}
