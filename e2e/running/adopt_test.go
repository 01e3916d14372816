package running_test

import (
	"os"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

const (
	firstHost  = `{name: node1, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}`
	secondHost = `{name: node2, os: fcos, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}`
)

// sshdLog prints what sshd has said of each connection.
const sshdLog = "journalctl --sync; journalctl --quiet --output=cat --identifier=sshd --identifier=sshd-session"

// knowHost has the operator accept whatever key the machine at an address shows, and no other.
func (s *site) knowHost(t *testing.T, address string) {
	t.Helper()
	keys := s.network.Run(t, "ssh-keyscan", "-t", "ed25519", address)
	if err := os.WriteFile(s.KnownHosts, []byte(keys+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

// expectNoLogin checks that a machine has been dialled, and that nobody has even asked to log in.
func (s *site) expectNoLogin(t *testing.T, name string) {
	t.Helper()
	log := s.machines[name].Await(t, patience, sshdLog+" | grep .")
	if strings.Contains(log, "core") {
		t.Errorf("the sshd of %s has heard of a user:\n%s", name, log)
	}
}

func TestAHostOfTheFirstReleaseIsAdopted(t *testing.T) {
	for _, shape := range suite.Shapes(standin.Flatcar) {
		t.Run(string(shape), func(t *testing.T) {
			newSite(t, "os: "+string(shape), "nodes: ["+firstHost+"]").checkAdoption(t)
		})
	}
}

func (s *site) checkAdoption(t *testing.T) {
	s.Program = parbake.Released(t)
	s.boot(t)
	s.Program = ""
	m := s.machines["node1"]
	m.Await(t, patience, "systemctl is-active docker.service")
	m.Run(t, "echo mine >/etc/flannel/notes")
	const lease = "grep SUBNET /run/flannel/subnet.env"
	leaseBefore := m.Run(t, lease)

	s.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "host key", "--adopt")
	s.Expect(t, 1, "apply", "--yes", "--adopt").ExpectOutput(t, "host key", "known_hosts")
	s.expectNoLogin(t, "node1")

	s.knowHost(t, "192.0.2.11")
	s.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "--adopt")
	s.Apply(t, "--adopt").ExpectOutput(t, "reboot")

	// known_hosts still has the old key.
	s.Expect(t, 0, "status")
	m.Expect(t, lease, leaseBefore)
	m.Expect(t, "cat /etc/flannel/notes; rm /etc/flannel/notes", "mine")
	m.Expect(t, "find /var/lib/parbake -path '*/downloads*'", "")
	s.expectAsFresh(t, "node1")
}

func TestAWrongMachineIsRefusedWhateverTheSSHConfigSays(t *testing.T) {
	const hosts = "nodes: [" + firstHost + ", " + secondHost + "]"
	s := newSite(t, hosts)
	nodes := s.Build(t)
	// The stranger has the same name, address and login, from other secrets.
	other := parbake.NewCluster(t, parbake.Profile(t, "docker-overlay"), hosts, "sshKeys: ["+s.PublicKey+"]")
	s.machines["node1"] = s.network.NewMachine(t, nodes[0].Spec)
	s.machines["node2"] = s.network.NewMachine(t, other.Build(t)[1].Spec)
	for _, m := range s.machines {
		m.PowerOn(t)
	}
	s.machines["node1"].Await(t, patience, "systemctl is-active docker.service")
	s.machines["node2"].Await(t, patience, "systemctl is-active network-online.target sshd.socket")

	// node1 is known by the exported line, and is the jump host to the stranger.
	s.knowHost(t, "192.0.2.12")
	known := s.WriteFile(t, "known", []byte(s.Run(t, "export", "known-hosts", parbake.File)))
	usual, err := os.ReadFile(s.SSHConfig)
	if err != nil {
		t.Fatal(err)
	}
	s.SSHConfig = s.WriteFile(t, "ssh-config", append([]byte(`
		Host jump
			HostName 192.0.2.11
			User core
			UserKnownHostsFile `+known+`
			StrictHostKeyChecking yes
		Host 192.0.2.12
			ProxyJump jump
		Host 192.0.2.*
			StrictHostKeyChecking no
			GlobalKnownHostsFile `+s.KnownHosts+`
			KnownHostsCommand /bin/sed s/^192.0.2.12/*/ `+s.KnownHosts+`
			HostKeyAlias 192.0.2.12
			HostKeyAlgorithms rsa-sha2-512
			RequestTTY force
			RemoteCommand tmux
			SessionType none
			StdinNull yes
			LogLevel QUIET
		Host *
	`), usual...))

	status := s.Expect(t, 1, "status", "--format=json")
	if got := strings.Count(status.Stdout(), "it shows SHA256:"); got != 1 {
		t.Errorf("%d machines showed a wrong key, and not the stranger alone:\n%s", got, status.Output())
	}
	s.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "node2", "its host key is not the expected one")
	s.expectNoLogin(t, "node2")
	s.Expect(t, 0, "status", "--node=node1")

	// The jump host is checked in the user's way.
	s.WriteFile(t, "known", nil)
	s.Expect(t, 1, "status", "--node=node2").ExpectOutput(t, "it does not answer", "Host key verification failed")

	s.machines["node1"].Run(t, "echo 'core ALL=(ALL) ALL' >/etc/sudoers.d/zz-password")
	s.Expect(t, 1, "status", "--node=node1").ExpectOutput(t, "sudo with no password", "a password is required")
}
