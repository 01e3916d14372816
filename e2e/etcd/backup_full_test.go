//go:build full

package etcd_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// Fedora CoreOS has /mnt as a link, and systemd knows a mount only by its real path.
func TestABackupWaitsForItsDataDisk(t *testing.T) {
	const device = "/dev/disk/by-id/spare"
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	disk := network.NewDataDisk(t)
	cluster := newCluster(t, 1)
	cluster.Merge(t, "etcd: {backup: {path: /mnt/spare/etcd}}", `
nodes:
  - name: e1
    os: fcos
    roles: [etcd]
    ip: 192.0.2.11/24
    mac: "52:54:00:00:00:11"
    disks: [{device: `+device+`, mount: /mnt/spare}]`)
	node := cluster.Build(t)[0]
	m := member{network.NewMachine(t, node.Spec), node.Ignition}
	m.PowerOn(t)
	m.awaitVoters(t, 1)

	m.Run(t, "systemctl start --no-block parbake-etcd-backup.service")
	m.Expect(t, "sleep 3; systemctl show -P ActiveState parbake-etcd-backup.service; ls /mnt/spare", "activating")
	m.Attach(t, device, disk)
	m.Await(t, patience, "ls /mnt/spare/etcd/demo-e1-*.db || systemctl is-failed parbake-etcd-backup.service")
	m.Expect(t, "findmnt --noheadings --output SOURCE --target /mnt/spare/etcd/demo-e1-*.db", disk.Device)

	m.Run(t, "systemctl stop /var/mnt/spare")
	m.expectFailedBackup(t, "the disk of /var/mnt/spare is not mounted")
	m.Expect(t, "ls /mnt/spare", "")
	m.Run(t, onPath+`parbake-etcdctl put written later`)
}
