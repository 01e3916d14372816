package components_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const anySnippet = "storage: {directories: [{path: /var/site}]}"

// etcdWith is a row with three members of one release.
func etcdWith(version, flags, want string) verifytest.Row {
	const members = `
flannel: {mode: docker}
nodes:
  - {name: a, roles: [etcd], ip: 192.0.2.11}
  - {name: b, roles: [etcd], ip: 192.0.2.12}
  - {name: c, roles: [etcd], ip: 192.0.2.13}
`
	settings := "etcd: {version: " + version + ", extraArgs: {" + flags + "}}"
	return verifytest.Row{Cluster: settings + members, Snippet: anySnippet, Want: want}
}

const etcd35, etcd36, etcd37, laterEtcd = "3.5.37", "3.6.18", "3.7.5", "3.9.0"

func TestEtcdFlagsThatWouldFail(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"misspelt":   etcdWith(etcd37, "▸quota-backend-byte: 1", "did you mean quota-backend-bytes?"),
		"graduated":  etcdWith(etcd37, "▸experimental-memory-mlock: true", "write memory-mlock"),
		"not yet":    etcdWith(etcd35, "▸memory-mlock: true", "write experimental-memory-mlock"),
		"now a gate": etcdWith(etcd37, "▸experimental-enable-lease-checkpoint: true", "set LeaseCheckpoint in"),
		"newer":      etcdWith(etcd35, "▸log-format: json", "it came with 3.6"),
		"dropped":    etcdWith(etcd36, "▸enable-v2: true", "3.5 was the last to have it"),
		"unit":       etcdWith(etcd37, "quota-backend-bytes: ▸8Gi", "write a whole number"),
		"retention":  etcdWith(etcd37, "auto-compaction-retention: ▸1d", "write a duration"),
		"gate":       etcdWith(etcd36, "feature-gates: ▸PriorityRequest=true", "3.6 has no gate PriorityRequest"),
		"bare gate":  etcdWith(etcd37, "feature-gates: ▸LeaseCheckpoint", "write LeaseCheckpoint=true"),
		"cipher":     etcdWith(etcd37, "cipher-suites: ▸AES128", "names of Go's crypto/tls"),
		"heartbeat":  etcdWith(etcd37, "heartbeat-interval: ▸1001", "election-timeout (5000) is less than"),
		"election":   etcdWith(etcd37, "election-timeout: ▸1000", "five times heartbeat-interval (250)"),
		"no scheme":  etcdWith(etcd37, "listen-metrics-urls: ▸'0.0.0.0:2381'", "like http://0.0.0.0:2381"),
		"host name":  etcdWith(etcd37, "listen-metrics-urls: ▸'http://a:2381'", "write an IP address"),
		"one's ip":   etcdWith(etcd37, "listen-metrics-urls: ▸'http://192.0.2.11:2381'", "is not an ip of b"),
		"taken port": etcdWith(etcd37, "listen-metrics-urls: ▸'http://0.0.0.0:2382'", "listens on port 2382"),
		"no TLS 1.2": etcdWith(etcd37, "tls-min-version: TLS1.3, tls-max-version: ▸TLS1.2", "below tls-min-version"),
		"TLS 1.3": etcdWith(etcd37, "tls-min-version: TLS1.3, cipher-suites: ▸TLS_AES_128_GCM_SHA256",
			"cannot be chosen"),
	})
}

func TestEtcdSettingsThatMayFail(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"log file":    etcdWith(etcd37, "log-outputs: ▸/var/log/etcd.log", "can write only in /var/lib/etcd"),
		"certificate": etcdWith(etcd37, "client-cert-file: ▸/etc/site.pem", "nothing writes /etc/site.pem"),
		"later minor": etcdWith(laterEtcd, "▸enable-v2: true", "3.5 was the last to have it"),
		"command": {
			Cluster: "etcd: {backup: {command: [▸/opt/bin/rclone]}}\n", Snippet: anySnippet,
			Want: "nothing writes /opt/bin/rclone",
		},
	})
	verifytest.ExpectRows(t, diag.Note, map[string]verifytest.Row{
		"later minor": etcdWith(laterEtcd, "▸shiny: true", "cannot tell whether 3.9 has added it"),
	})
}

func TestEtcdFlagsThatWork(t *testing.T) {
	verifytest.PassRows(t, map[string]verifytest.Row{
		"timing":    etcdWith(etcd37, "heartbeat-interval: 100, election-timeout: 500", ""),
		"etcd's":    etcdWith(etcd37, "heartbeat-interval: '', election-timeout: ''", ""),
		"revisions": etcdWith(etcd37, "auto-compaction-mode: revision, auto-compaction-retention: 1000", ""),
		"gates":     etcdWith(etcd36, "feature-gates: 'InitialCorruptCheck=true, AllAlpha=false,'", ""),
		"metrics":   etcdWith(etcd37, "listen-metrics-urls: 'http://[::]:2381,https://localhost:9379'", ""),
		"both":      etcdWith(etcd36, "experimental-memory-mlock: true, log-outputs: stderr", ""),
	})
}
