//go:build full

package overlay_test

import (
	"fmt"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// The switch carries only VLANs 10 and 20, so nothing answers the DHCP of the link spare.
// The worker is not booted, and etcd spares the emulator Docker.
const rack = `
link: {bond: {members: [eth0, eth1]}, vlan: 10}
links:
  san: {vlan: 20, mtu: 9000}
  spare: {bond: {members: [eth2, eth3]}, mtu: 4000}
  backup: {interface: bond-spare, vlan: 30}
  tenant: {vlan: 40, dhcp: false}
nodes:
  - name: vm
    roles: [etcd]
    ip: 192.0.2.11/24
    links:
      san: {ip: 203.0.113.11/24}
      backup: {ip: 198.18.0.11/24}
      tenant: {mac: "52:54:00:00:04:11"}
  - {name: worker, links: null}`

func TestVLANsOnBonds(t *testing.T) {
	onShapes(t, []standin.Shape{standin.Flatcar, standin.FCOS}, func(t *testing.T, shape standin.Shape) {
		network := lab.NewNetwork(t)
		network.ServeMirror(t)
		network.AddSegment(t)
		network.Serve(t, ":8113", nil, lab.ClientAddress)
		spec := newCluster(t, shape, rack).Build(t)[0].Spec
		for card := range 5 {
			spec.MACs = append(spec.MACs, fmt.Sprintf("52:54:00:00:%02d:11", card))
		}
		vm := network.NewVM(t, lab.VMSpec{Spec: spec, VLAN: 10, SegmentVLAN: 20})
		vm.PowerOn(t)
		vm.Await(t, patienceInVM, "systemctl is-system-running")

		t.Run("each link is on its port, with its own MTU", func(t *testing.T) {
			vm.Expect(t, `
				cd /sys/class/net
				for link in bond0 bond-spare vlan10 vlan20 vlan30 vlan40; do
					(cd $link; echo $link $(<mtu) $(<operstate) lower_*)
				done`, `bond0 9000 up lower_eth0 lower_eth1
bond-spare 4000 up lower_eth2 lower_eth3
vlan10 1500 up lower_bond0
vlan20 9000 up lower_bond0
vlan30 1500 up lower_bond-spare
vlan40 1500 up lower_eth4`)
		})
		t.Run("the addresses are on the VLANs", func(t *testing.T) {
			vm.Expect(t, `ip -4 -oneline address show scope global | awk '{ print $2, $4 }' | sort`,
				"vlan10 192.0.2.11/24\nvlan20 203.0.113.11/24\nvlan30 198.18.0.11/24")
		})
		bothCarryTraffic := func(t *testing.T) {
			vm.Await(t, patience, seenAs(lab.Remote)+" | grep -x 192.0.2.11")
			vm.Await(t, patience, seenAs(lab.SegmentHost)+" | grep -x 203.0.113.11")
			vm.Run(t, "ping -c 1 -w 10 -M do -s 8972 "+lab.SegmentHost)
		}
		t.Run("both VLANs carry traffic", bothCarryTraffic)
		vm.Run(t, "ip link set $(</sys/class/net/bond0/bonding/active_slave) down")
		t.Run("also when the bond has lost its active card", bothCarryTraffic)
	})
}
