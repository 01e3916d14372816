package mapping

import (
	"net"
	"path"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

const etcdFlags = "etcd.extraArgs"

// etcdOptions are the variables of roles/etcd/templates/etcd.env.j2 that parbake leaves to the user.
var etcdOptions = []option{
	{"etcd_quota_backend_bytes", etcdFlags + ".quota-backend-bytes", asText},
	{"etcd_max_request_bytes", etcdFlags + ".max-request-bytes", asText},
	{"etcd_snapshot_count", etcdFlags + ".snapshot-count", asText},
	{"etcd_max_snapshots", etcdFlags + ".max-snapshots", asText},
	{"etcd_max_wals", etcdFlags + ".max-wals", asText},
	{"etcd_heartbeat_interval", etcdFlags + ".heartbeat-interval", asText},
	{"etcd_election_timeout", etcdFlags + ".election-timeout", asText},
	{"etcd_compaction_retention", etcdFlags + ".auto-compaction-retention", asText},
	{"etcd_log_level", etcdFlags + ".log-level", asText},
	{"etcd_metrics", etcdFlags + ".metrics", asText},
	{"etcd_listen_metrics_urls", etcdFlags + ".listen-metrics-urls", asText},
	{"etcd_tls_cipher_suites", etcdFlags + ".cipher-suites", asCommas},
}

func (m *Mapper) ofEtcd(name string) *vars.Value {
	return m.getFrom(append(m.inv.Members("etcd"), m.primary)[0], name)
}

func (m *Mapper) etcd() {
	// Kubespray listens on each member's own address, which one flag for all members cannot name.
	if port := m.ofEtcd("etcd_metrics_port"); !isEmpty(port.Data) {
		url := "http://" + net.JoinHostPort("0.0.0.0", m.text(port))
		m.set(etcdFlags+".listen-metrics-urls", url, port).Optional = true
	}
	for _, o := range etcdOptions {
		m.add(m.optionSetting(o, m.ofEtcd(o.variable)))
	}
	extra := m.ofEtcd("etcd_extra_vars")
	for name, value := range m.dict(extra).All() {
		// They are environment variables for an etcd on the host, and flags for one that kubeadm runs.
		flag := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, "ETCD_")), "_", "-")
		m.add(m.entrySetting(etcdFlags, flag, value, extra))
	}
	m.etcdBackup()
}

func (m *Mapper) etcdBackup() {
	folder, count := m.ofEtcd("etcd_backup_prefix"), m.ofEtcd("etcd_backup_retention_count")
	if !isChanged(folder) && !isChanged(count) {
		return
	}
	m.note("Kubespray saves a snapshot of etcd only before it restarts it. The new cluster saves one each day.")
	m.set("etcd.backup.path", path.Join(m.text(folder), "etcd"), folder).Optional = true
	if keep, _ := m.number(count).(int); keep > 0 {
		m.set("etcd.backup.keep", keep, count).Optional = true
	} else if isChanged(count) {
		m.unsupported(count, "parbake keeps at least one snapshot; set etcd.backup.keep")
	}
}
