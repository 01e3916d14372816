package kubernetes_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

const storageDevice = "/dev/disk/by-path/pci-0000:03:00.0-nvme-1"

// e2e/disks has the other cases, on machines with no Kubernetes.
func disksFeature() feature {
	var disk *lab.DataDisk
	return feature{
		name: "disks",
		equip: func(t *testing.T, s *site, spec *lab.Spec) {
			if spec.Name == "s1" {
				disk = s.network.NewDataDisk(t)
				spec.DataDisks = map[string]*lab.DataDisk{storageDevice: disk}
			}
		},
		check: func(t *testing.T, s *site) {
			m := s.machines["s1"]
			m.Expect(t, "findmnt --noheadings --output SOURCE /var/lib/storage", disk.Device)
			m.Run(t, "echo kept >/var/lib/storage/data; sync --file-system /var/lib/storage")

			m.Wipe(t, s.nodes["s1"].Ignition)
			m.Detach(t, storageDevice)
			m.PowerOn(t)
			m.Await(t, patience, "systemctl status parbake-disk-var-lib-storage >/tmp/status || true; "+
				"grep 'Status: .*"+storageDevice+" does not exist' /tmp/status")
			// With its programs there, the kubelet has nothing else to wait for.
			m.Await(t, patience, "systemctl is-active parbake-download; systemctl is-active network-online.target")
			m.Expect(t, "systemctl is-active containerd kubelet || true", "inactive\ninactive")
			m.Expect(t, "touch /var/lib/storage/stray 2>&1 | grep -o 'not permitted' || true", "not permitted")

			m.Attach(t, storageDevice, disk)
			m.Await(t, patience, "systemctl is-active kubelet")
			m.Expect(t, "cat /var/lib/storage/data", "kept")
			s.await(t, is(m.Run(t, "cat /proc/sys/kernel/random/boot_id")),
				"get", "node", "s1", "-o", "jsonpath={.status.nodeInfo.bootID}")
			s.checkTraffic(t, "b1", "s1")
		},
	}
}
