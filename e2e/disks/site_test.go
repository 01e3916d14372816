// Package disks_test boots Docker hosts with data disks. e2e/kubernetes has a worker with one.
package disks_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const (
	patience = time.Minute
	address  = "192.0.2.11"
	byPath   = "/dev/disk/by-path/"
)

const oneHost = `version: 1
name: disks
flannel: {mode: docker}
link: {interface: eth0, gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
nodes: [{name: a, roles: [etcd, worker], ip: ` + address + `/24}]
`

// A site is one machine, with a disk for each name in /dev/disk/by-path.
type site struct {
	*lab.Machine
	cluster *parbake.Cluster
	network *lab.Network
	disks   map[string]*lab.DataDisk
	sshKey  string
}

func newSite(t *testing.T, shape standin.Shape, settings, snippet string, disks ...string) *site {
	s := &site{network: lab.NewNetwork(t), disks: map[string]*lab.DataDisk{}, sshKey: filepath.Join(t.TempDir(), "key")}
	s.network.ServeMirror(t)
	s.network.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.sshKey)
	public, err := os.ReadFile(s.sshKey + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	s.cluster = parbake.NewCluster(t, oneHost, "os: "+string(shape), "sshKeys:\n- "+string(public),
		"butane: [own.bu]", settings)
	s.cluster.WriteFile(t, "own.bu", []byte(snippet))
	s.Machine = s.network.NewMachine(t, s.cluster.Build(t)[0].Spec)
	for _, name := range disks {
		s.disks[name] = s.network.NewDataDisk(t)
		s.Attach(t, byPath+name, s.disks[name])
	}
	return s
}

// reimage leaves the machine off, with a new build of the cluster file.
func (s *site) reimage(t *testing.T, overrides ...string) {
	s.cluster.Merge(t, overrides...)
	s.Wipe(t, s.cluster.Build(t)[0].Ignition)
}

// awaitHealthy demands a finished boot with no failed unit, and Docker on its overlay.
func (s *site) awaitHealthy(t *testing.T) {
	t.Helper()
	s.Await(t, patience, "[[ $(systemctl is-system-running || true) != starting ]]; systemctl is-active docker")
	s.Expect(t, "systemctl --failed --no-legend --plain", "")
	s.Expect(t, "journalctl --boot --output cat | grep -i 'ordering cycle' || true", "")
}

// awaitReport waits until the journal of a disk's service has the text.
func awaitReport(t *testing.T, shell *lab.Shell, escapedMount, text string) {
	t.Helper()
	shell.Await(t, patience,
		"journalctl --boot --output cat --unit 'parbake-disk-"+escapedMount+"' | grep --fixed-strings '"+text+"'")
}

// expectLocked demands that root cannot make a file in the folder.
func expectLocked(t *testing.T, shell *lab.Shell, folder string) {
	t.Helper()
	shell.Expect(t, "touch "+folder+"/stray 2>&1 | grep -o 'not permitted' || true", "not permitted")
}

func (s *site) awaitSSH(t *testing.T) {
	t.Helper()
	lab.Eventually(t, 2*patience, func() error {
		_, err := s.network.Try("ssh", "-F", "none", "-i", s.sshKey, "-o", "BatchMode=yes", "-o", "ConnectTimeout=5",
			"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "core@"+address, "sudo true")
		return err
	})
}
