package disks

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	journalDir = "/var/log/journal"
	auditDir   = "/var/log/audit"
)

// holdsEarlyLogs reports whether units that come before sysinit.target write to the disk.
func (d Disk) holdsEarlyLogs() bool {
	return platform.InTree(journalDir, d.Mount) || platform.InTree(auditDir, d.Mount)
}

// services returns those that must not run without the disk. A container may use any folder of the host,
// so all that run containers need every disk, other than those of etcd and its backups.
func (d Disk) services(p *plan.Plan) []string {
	n := p.Node
	if n.Has(cluster.RoleEtcd) {
		if platform.InTree(d.Mount, cluster.EtcdDataDir) {
			return []string{"etcd.service"}
		}
		if backup := p.Cluster.Etcd.Backup; backup != nil && p.OS.RealDirectory(backup.Path) == d.Mount {
			return nil // the backup's own unit asks for its folder
		}
	}
	var names []string
	if n.RunsContainers() {
		names = append(names, "containerd.service")
	}
	if n.RunsDocker() {
		names = append(names, "docker.service")
	}
	if n.RunsKubelet() {
		names = append(names, "kubelet.service")
	}
	return names
}

// holdServices has each service wait for its disks. BindsTo also stops it if someone unmounts one by hand.
func holdServices(p *plan.Plan, all []Disk) {
	mounts := map[string][]string{}
	for _, disk := range all {
		for _, service := range disk.services(p) {
			mounts[service] = append(mounts[service], disk.MountUnit())
		}
	}
	for _, service := range slices.Sorted(maps.Keys(mounts)) {
		list := strings.Join(mounts[service], " ")
		p.DropIn(service, "parbake-disks.conf", "[Unit]\nBindsTo="+list+"\nAfter="+list+"\n").
			Because("Runs only while its data disks are mounted, so that it never fills the root.", "disks", "roles").
			OnChange(plan.Reimage)
	}
}
