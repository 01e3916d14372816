package components

import (
	"path"
	"slices"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

var etcdFileFlags = []string{"client-cert-file", "client-key-file", "peer-client-cert-file", "peer-client-key-file"}

// CheckEtcd holds etcd's flags and its backup against the rest of a member's config.
func CheckEtcd(c *merged.Config) {
	// An installer runs no etcd.
	if !c.Node.Has(cluster.RoleEtcd) || !c.Has(entry.UnitDir+"etcd.service") {
		return
	}
	flags := c.Cluster.Etcd.ExtraArgs.Map()
	for _, name := range etcdFileFlags {
		if path.IsAbs(flags[name]) {
			checkWritten(c, "etcd", etcdFlagKey(name), path.Clean(flags[name]))
		}
	}
	for _, name := range etcd.ListeningFlags {
		checkPortsAreFree(c, etcdFlagKey(name), flags[name])
	}
	if backup := c.Cluster.Etcd.Backup; backup != nil {
		checkBackup(c, backup)
	}
}

func checkPortsAreFree(c *merged.Config, key, urls string) {
	listeners, _ := etcd.Listeners(urls) // EtcdFlags reports a bad value
	for _, listener := range listeners {
		port := listener.Port()
		takesIt := func(p *plan.Port) bool {
			isThisOne := p.Protocol == record.TCP && p.First == port && p.Last == port
			return isThisOne && !slices.Contains(p.Settings, etcd.ExtraArgsKey)
		}
		if slices.ContainsFunc(c.Ports, takesIt) {
			c.Report(rule.SettingConflict, merged.Place{Position: c.Cluster.Source(key), Key: key},
				"the cluster already listens on port %d, so one of the two would exit; use a port like 2381", port)
		}
	}
}

func checkBackup(c *merged.Config, backup *cluster.EtcdBackup) {
	const key, programKey = "etcd.backup", "etcd.backup.command.0"
	switch {
	case len(backup.Command) > 0 && path.IsAbs(backup.Command[0]):
		checkWritten(c, "the backup's command", programKey, backup.Command[0])
	case len(backup.Command) == 0 && c.BootLine != nil:
		c.Report(rule.BackupInMemory, merged.Place{Position: c.Cluster.KeySource(key), Key: key},
			"a member that runs from memory loses its snapshots when it loses its data; "+
				"add a command that copies each one away")
	}
}
