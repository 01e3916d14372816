package etcd

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

func addBackup(p *plan.Plan) {
	const key = "etcd.backup"
	backup := p.Cluster.Etcd.Backup
	if backup == nil {
		return
	}
	folder := p.OS.RealDirectory(backup.Path)
	// The script waits for a data disk. systemd waits for any other mount, such as a snippet's network share.
	disk, mounts := dataDiskOf(p, folder), ""
	if disk == "" {
		mounts = "RequiresMountsFor=" + folder + "\n"
	}
	var command strings.Builder
	for _, word := range backup.Command {
		command.WriteString(" " + plan.Argument(word))
	}

	const timer, service = "parbake-etcd-backup.timer", "parbake-etcd-backup.service"
	p.Unit(timer, sources.Fill(p, timer, "@SCHEDULE@", backup.Schedule)).Enable().
		Because("Starts each backup of etcd.", key+".schedule").
		OnChange(plan.Restart)
	p.Unit(service, sources.Fill(p, service, "@MOUNTS@", mounts, "@COMMAND@", command.String())).
		Because("One backup of etcd. It stays failed until one succeeds.", key+".path", key+".command").
		OnChange(plan.Live)
	sources.Script(p, "parbake-etcd-backup").
		Because("Saves and verifies a snapshot, prunes the old ones, and has the new one copied away.", key).
		OnChange(plan.Live)

	settings := plan.Env(
		"ETCD_BACKUP_FOLDER", folder,
		"ETCD_BACKUP_DISK", disk,
		"ETCD_BACKUP_NAME", p.Cluster.Name+"-"+p.Node.Name,
		"ETCD_BACKUP_KEEP", strconv.Itoa(backup.Keep),
		"ETCD_DATA_DIR", cluster.EtcdDataDir,
	)
	p.File("/etc/etcd/backup.env", settings).
		Because("Where the snapshots go, and how many stay.", key+".path", key+".keep", "name", "disks").
		OnChange(plan.Live)

	if len(backup.Command) > 0 && len(backup.Env) > 0 {
		addCommandVariables(p, backup.Env)
	}
}

func addCommandVariables(p *plan.Plan, variables map[string]cluster.Secret) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		pairs = append(pairs, name, p.Values.Secret(variables[name]))
	}
	p.Private("/etc/etcd/backup-command.env", plan.Env(pairs...)).
		Because("The variables of the command that copies each snapshot away.", "etcd.backup.env").
		OnChange(plan.Live)
}

// revisionBump is how far a restore moves the revision, as a word for bash. Whoever has several snapshots may try an
// older one next. A fixed amount would then take the revision back, so it grows faster than a cluster writes.
func revisionBump(c *cluster.Cluster) string {
	if c.Etcd.Backup == nil {
		return "1000000000"
	}
	return `"$((1000000000 + EPOCHSECONDS * 10000))"`
}

// dataDiskOf returns the mount point of the node's data disk on which a folder lies, if any.
func dataDiskOf(p *plan.Plan, folder string) (nearest string) {
	for _, disk := range p.Node.Disks {
		if mount := p.OS.RealDirectory(disk.Mount); platform.InTree(folder, mount) && len(mount) > len(nearest) {
			nearest = mount
		}
	}
	return nearest
}
