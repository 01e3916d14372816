//go:build full

package disks_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestEtcdDataOfAnotherClusterIsNotMounted(t *testing.T) {
	s := newSite(t, standin.Flatcar, "disks: [{device: /dev/disk/by-path/etcd, mount: /var/lib/etcd}]", "{}", "etcd")
	s.PowerOn(t)
	s.awaitHealthy(t)
	s.reimage(t, "nodes: [{name: b, roles: [etcd, worker], ip: "+address+"/24}]")
	s.PowerOn(t)
	awaitReport(t, &s.Shell, "var-lib-etcd", "holds the etcd data of a of disks, and this is b of disks")
	s.Expect(t, "systemctl is-active etcd var-lib-etcd.mount || true", "inactive\ninactive")
	expectLocked(t, &s.Shell, "/var/lib/etcd")
}

// Only a VM has udev, and so units for devices. The first disk is its own, and holds its /var.
func TestWithUdev(t *testing.T) {
	const settings = `os: flatcar
disks:
  - {device: /dev/disk/by-id/virtio-data, mount: /var/lib/storage}
  - {device: /dev/disk/by-id/late, mount: /var/lib/late}
  - {device: /dev/vda, mount: /var/lib/own, wipe: true}
silence: [disk-name-unstable]`
	// A rule that the test adds later gives the disk "hidden" its name.
	const rule = `ENV{ID_SERIAL}=="hidden", SYMLINK+="disk/by-id/late"`
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	spec := lab.VMSpec{Spec: parbake.NewCluster(t, oneHost, settings).Build(t)[0].Spec}
	// These places on the bus are behind those of the VM's own disks.
	for place, serial := range map[string]string{"10": "data", "11": "hidden"} {
		file := filepath.Join(t.TempDir(), serial)
		network.Run(t, "truncate", "--size=64M", file)
		spec.QEMUArgs = append(spec.QEMUArgs, "-drive", "if=none,format=raw,id="+serial+",file="+file,
			"-device", "virtio-blk-pci,drive="+serial+",serial="+serial+",addr="+place)
	}
	vm := network.NewVM(t, spec)
	vm.PowerOn(t)
	vm.Await(t, 10*time.Minute, "systemctl is-active sshd.socket; findmnt --types ext4 /var/lib/storage")

	awaitReport(t, &vm.Shell, "var-lib-own", "on the disk of the running system")
	vm.Expect(t, "blkid --probe --match-tag LABEL --output value /dev/vda", "ROOT")

	awaitReport(t, &vm.Shell, "var-lib-late", "does not exist")
	expectLocked(t, &vm.Shell, "/var/lib/late")
	vm.Expect(t, "systemctl show --value --property JobRunningTimeoutUSec /dev/disk/by-id/late", "infinity")
	vm.Run(t, "mkdir -p /run/udev/rules.d; echo '"+rule+"' >/run/udev/rules.d/90-late.rules; "+
		"udevadm control --reload; udevadm trigger --action=add --subsystem-match=block")
	vm.Await(t, 3*time.Minute, "systemctl is-active var-lib-late.mount")
	vm.Run(t, "touch /var/lib/late/data")
	vm.Expect(t, "journalctl --boot --output cat | grep -i 'ordering cycle' || true", "")
}
