package main

import (
	_ "embed"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

//go:embed playbook.yaml
var playbook []byte

// settings leaves ssh_args alone, with which Ansible keeps a connection for 60 s after its last use.
// Source of the names: config/base.yml and plugins/connection/ssh.py in ansible-core.
const settings = `[defaults]
inventory = %[1]s/inventory
forks = 10
remote_user = core
interpreter_python = %[2]s/usr/bin/python3

[ssh_connection]
pipelining = true
control_path_dir = %[1]s/sockets
ssh_common_args = -F %[3]s -o StrictHostKeyChecking=accept-new
`

// pythonRoot is where the nodes get this computer's Python, since neither system has one.
const pythonRoot = "/var/lib/ansible-python"

// ansible is ansible-playbook, set up for a site. It has the operator's key and SSH config.
type ansible struct {
	*site
	dir string
}

// tuning is what a user may do to make Ansible faster, besides pipelining.
type tuning struct {
	noFacts bool
	// warm keeps the connections of the last run, so that this one needs no login.
	warm bool
}

func newAnsible(tb testing.TB, s *site) *ansible {
	files := &parbake.Cluster{Dir: tb.TempDir()}
	a := &ansible{site: s, dir: files.Dir}
	var inventory []byte
	for _, node := range s.nodes {
		inventory = fmt.Appendf(inventory, "%s ansible_host=%s\n", node.Name, node.IP)
	}
	files.WriteFile(tb, "inventory", inventory)
	files.WriteFile(tb, "playbook.yaml", playbook)
	files.WriteFile(tb, "ansible.cfg", fmt.Appendf(nil, settings, a.dir, pythonRoot, s.SSHConfig))
	a.installPython(tb)
	tb.Cleanup(func() { a.logOut(tb) })

	// The first run learns the host keys, and reads Python from the disk.
	a.with(tuning{noFacts: true})(tb, 4096, true)
	return a
}

// installPython includes the compiled modules, so that no node compiles them while the clock runs.
func (a *ansible) installPython(tb testing.TB) {
	const pack = `
		python=$(readlink /usr/bin/python3)
		tar -C / -cf "$0/python.tar" --exclude='config-*' --exclude=test usr/bin/{python3,"$python"} "usr/lib/$python"`
	a.network.Run(tb, "bash", "-ec", pack, a.dir)
	const server = lab.Services + ":9000"
	a.network.Serve(tb, server, nil, http.FileServer(http.Dir(a.dir)))
	for _, m := range a.machines {
		m.Run(tb, fmt.Sprintf("mkdir %s; curl -fsS http://%s/python.tar | tar -x -C %[1]s; sync -f %[1]s",
			pythonRoot, server))
	}
}

func (a *ansible) with(t tuning) setter {
	gathering := "implicit"
	if t.noFacts {
		gathering = "explicit"
	}
	return func(tb testing.TB, value int, changes bool) time.Duration {
		if !t.warm {
			a.logOut(tb)
		}
		start := time.Now()
		out := a.network.Run(tb, "env", "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+a.dir, "ANSIBLE_GATHERING="+gathering,
			"ANSIBLE_CONFIG="+filepath.Join(a.dir, "ansible.cfg"),
			"ansible-playbook", filepath.Join(a.dir, "playbook.yaml"),
			"--extra-vars", fmt.Sprintf("key=%s value=%d", sysctl, value))
		took := time.Since(start)

		recap := " changed=0 "
		if changes {
			recap = " changed=2 "
		}
		if strings.Count(out, recap) != len(a.nodes) {
			tb.Fatalf("Ansible did not report%sfor each node:\n%s", recap, out)
		}
		return took
	}
}

// logOut ends the connections that Ansible has left open.
func (a *ansible) logOut(tb testing.TB) {
	sockets, err := filepath.Glob(filepath.Join(a.dir, "sockets", "*"))
	if err != nil {
		tb.Fatal(err)
	}
	for _, socket := range sockets {
		_, _ = a.network.Try("ssh", "-F", a.SSHConfig, "-S", socket, "-O", "exit", "node") // It may have timed out.
	}
}
