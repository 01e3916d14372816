package running_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const smallDisk = "/dev/disk/by-path/small"

// settings are what the faults change about a worker. The backlog is a sysctl, and the rest take a reboot.
type settings struct {
	address, gateway string
	backlog          int
	// route is the third byte of a static route's network.
	route int
}

// A worker is a Docker host that is changed alone.
type worker struct {
	*lab.Machine
	site *site
	all  []*worker
	// inFile is what the cluster file is to say, and onNode what the node last confirmed.
	inFile, onNode settings
}

// bootWorkers returns a site with one member of etcd, and its workers. The second has a spare disk.
func bootWorkers(t *testing.T, shape standin.Shape, count int) (*site, []*worker) {
	s := newSite(t, "os: "+string(shape))
	workers := make([]*worker, count)
	for i := range workers {
		first := settings{address: fmt.Sprintf("192.0.2.%d", 21+i), gateway: "192.0.2.1", backlog: 1000}
		workers[i] = &worker{site: s, all: workers, inFile: first, onNode: first}
	}
	workers[0].writeFile(t)
	s.boot(t)
	for i, w := range workers {
		w.Machine = s.machines[fmt.Sprint("worker", i+1)]
	}
	workers[1].Attach(t, smallDisk, s.network.NewDataDisk(t))
	s.AwaitInOrder(t, patience)
	return s, workers
}

func (w *worker) writeFile(t *testing.T) {
	var nodes strings.Builder
	nodes.WriteString(`nodes: [{name: etcd1, roles: [etcd], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}`)
	for i, each := range w.all {
		s := each.inFile
		fmt.Fprintf(&nodes, `, {name: worker%d, roles: [worker], mac: "52:54:00:00:00:2%[1]d", `, i+1)
		fmt.Fprintf(&nodes, `ip: %s/24, link: {gateway: %s, `, s.address, s.gateway)
		fmt.Fprintf(&nodes, `routes: [{to: 172.30.%d.0/24, via: %s}]}, `, s.route, s.gateway)
		fmt.Fprintf(&nodes, `host: {sysctls: {net.core.somaxconn: "%d"}}}`, s.backlog)
	}
	w.site.Merge(t, nodes.String()+"]")
}

func (w *worker) startApply(t *testing.T, flags ...string) *parbake.Job {
	w.writeFile(t)
	return w.site.Start(t, "apply", append(flags, "--yes", "--node="+w.Name())...)
}

func (w *worker) status(t *testing.T, code int) *parbake.Job {
	t.Helper()
	w.writeFile(t)
	return w.site.Expect(t, code, "status", "--node="+w.Name())
}

// expectInOrder asks status, and then the kernel.
func (w *worker) expectInOrder(t *testing.T) {
	t.Helper()
	w.writeFile(t)
	w.site.AwaitInOrder(t, patience, "--node="+w.Name())
	w.Expect(t, "cat /proc/sys/net/core/somaxconn", strconv.Itoa(w.onNode.backlog))
	w.Run(t, fmt.Sprintf("ip route | grep '^172.30.%d.0/24 '", w.onNode.route))
	w.Run(t, "ip route | grep 'default via "+w.onNode.gateway+" '")
}

// expectFailure waits for an apply whose change must be taken back, and takes that out of the file.
func (w *worker) expectFailure(t *testing.T, job *parbake.Job, reasons ...string) {
	t.Helper()
	w.inFile = w.onNode
	job.Expect(t, 1)
	job.ExpectOutput(t, append(reasons, w.Name()+" has reverted")...)
	t.Log(job.Output())
	w.expectInOrder(t)
}

// expectReverted waits until the node has gone back with no help, and takes the change out of the file.
func (w *worker) expectReverted(t *testing.T, reason string) {
	t.Helper()
	w.Await(t, patience, "test -e "+phase("reverted"))
	w.inFile = w.onNode
	w.expectInOrder(t)
	w.status(t, 0).ExpectOutput(t, "the last change was reverted", reason)
}

func phase(name string) string { return "/var/lib/parbake/apply/phase." + name }

// A gate holds up the first call of a program whose arguments fit a pattern.
type gate struct {
	program, pattern string
	// opens is set if the call goes on once /run/gate/hold is removed. Any other waits until it is killed.
	opens bool
}

// killAt kills apply once the node has come to the gate.
func (w *worker) killAt(t *testing.T, g gate, timeout string) {
	t.Helper()
	w.Run(t, fmt.Sprintf(`
		program=%s
		rm -rf /run/gate
		mkdir -p /run/gate /opt/gate
		touch /run/gate/hold
		cp $program /opt/gate/
		cat >/opt/gate/wait <<'END'
#!/bin/bash
if [[ $* == %s ]] && mkdir /run/gate/reached 2>/dev/null; then
	%t || exec sleep infinity
	while [[ -e /run/gate/hold ]]; do sleep 0.1; done
fi
exec "/opt/gate/${0##*/}" "$@"
END
		chmod +x /opt/gate/wait
		mount --bind /opt/gate/wait $program`, g.program, g.pattern, g.opens))
	job := w.startApply(t, timeout)
	job.AwaitOutput(t, w.Name()+": switching")
	w.Await(t, patience, "test -e /run/gate/reached")
	job.Kill()
	w.Run(t, "umount --lazy "+g.program+"; rm /opt/gate/wait")
}
