package cluster_test

import (
	"reflect"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

const externalEtcd = "external: {endpoints: ['https://e.test:2379']}"

func TestABackupIsCompleted(t *testing.T) {
	for written, want := range map[string]cluster.EtcdBackup{
		"{}": {Schedule: "daily", Keep: 7, Path: "/var/backups/etcd"},
		"{schedule: ' Sun  02:00', keep: 1, path: /srv//etcd/}": {Schedule: "Sun 02:00", Keep: 1, Path: "/srv/etcd"},
	} {
		if got := *parse(t, docker+"etcd: {backup: "+written+"}").Etcd.Backup; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", written, got)
		}
	}
}

func TestRefusesBadBackups(t *testing.T) {
	backup := func(keys string) string { return kubernetes + "etcd: {backup: {" + keys + "}}" }
	const fcos = "- {name: e1, os: fcos, roles: [etcd], ip: 192.0.2.12}\n"
	expect(t, diag.Error, map[string]problemCase{
		"cron":          {backup(`schedule: ▸"0 3 * * *"`), "it looks like a line of a crontab"},
		"zone":          {backup(`schedule: ▸"03:00 europe/berlin"`), `cannot place "europe/berlin"`},
		"keep none":     {backup("keep: ▸0"), "use 1 to 10000"},
		"relative path": {backup("path: ▸backups"), "is not a plain absolute path"},
		"path and text": {backup("path: ▸/var/%n"), "is not a plain absolute path"},
		"in the data":   {backup("path: ▸/var/lib/etcd/backups"), "would be wiped with it"},
		"temporary":     {backup("path: ▸/tmp/etcd"), "do not last"},
		"read-only":     {backup("path: ▸/usr/backups"), "cannot be written on Flatcar"},
		"top of fcos":   {kubernetes + fcos + "etcd: {backup: {path: ▸/backups}}", "on Fedora CoreOS"},
		"one string":    {backup("command: ▸scp $SNAPSHOT backup.test"), "no shell splits this into words"},
		"local program": {backup("command: [▸./upload.sh]"), "is not a program"},
		"password":      {backup("command: [curl, ▸'https://u:p@b.test/']"), "in etcd.backup.env"},
		"variable":      {backup("command: [a], env: {▸MY-KEY: a}"), "is not a variable's name"},
		"our variable":  {backup("command: [a], env: {▸SNAPSHOT_URL: a}"), "give SNAPSHOT_URL another name"},
		"two sources":   {backup("command: [a], env: {KEY: ▸{env: A, file: b}}"), "give exactly one source"},
		"external":      {external + "etcd: {▸backup: {}, " + externalEtcd + "}", "back that etcd up where it runs"},
		"no member": {
			head + "kubernetes: {bootstrap: none}\nnodes: [{name: w}]\netcd: {▸backup: {}}",
			"no node has the role etcd",
		},
	})
}

func TestRefusesEtcdFlagsThatParbakeOwns(t *testing.T) {
	flag := func(name string) string { return docker + "etcd: {extraArgs: {▸" + name + ": a}}" }
	expect(t, diag.Error, map[string]problemCase{
		"derived":     {flag("listen-client-urls"), "follows from the node's ip"},
		"log folder":  {flag("wal-dir"), "mount a disk there"},
		"certificate": {flag("peer-cert-file"), "parbake issues the certificates"},
		"state":       {flag("initial-cluster-state"), "whether to bootstrap or to join"},
		"force":       {flag("force-new-cluster"), "run parbake-etcd-restore"},
		"file":        {flag("config-file"), "would ignore all that parbake sets"},
		"hyphens":     {flag("--metrics"), "no leading hyphens"},
		"underscores": {flag("data_dir"), "write data-dir"},
	})
}

func TestWarnsOfEtcdSettingsThatNothingReads(t *testing.T) {
	expect(t, diag.Warning, map[string]problemCase{
		"flags": {external + "etcd: {extraArgs: ▸{metrics: basic}, " + externalEtcd + "}", "with etcd.external"},
		"env":   {docker + "etcd: {backup: {env: ▸{KEY: a}}}", "without etcd.backup.command"},
	})
}
