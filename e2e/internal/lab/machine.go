package lab

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/standin"
)

//go:embed power-on
var powerOnScript string

// ownNamespaces are those that a machine gets beside its network's.
const ownNamespaces = syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC

// A Spec describes a Machine or a VM.
type Spec struct {
	// Name appears in the test's log. The machine itself wakes up as localhost.
	Name  string
	Shape standin.Shape
	// MACs has one entry for each of eth0, eth1 and so on. With none, there is an eth0 with a random address.
	MACs []string
	// Ignition is the config of the first boot.
	Ignition []byte
	// Disk is a baked raw disk for a Machine, which takes its config from there and sees its partitions, read-only.
	Disk string
	// DataDisks are further disks of a Machine, each under a name such as /dev/disk/by-path/NAME.
	DataDisks map[string]*DataDisk
}

func (s Spec) withDefaults() Spec {
	if len(s.MACs) == 0 {
		var b [3]byte
		rand.Read(b[:])
		s.MACs = []string{fmt.Sprintf("52:54:01:%02x:%02x:%02x", b[0], b[1], b[2])}
	}
	return s
}

// firstBootArgs are the kernel arguments with which each shape runs Ignition.
func firstBootArgs(platform string) string {
	return fmt.Sprintf("flatcar.first_boot=1 flatcar.oem.id=%s ignition.firstboot ignition.platform.id=%[1]s", platform)
}

// A Machine is a stand-in that runs in namespaces on the host's kernel. It boots in seconds,
// but has no udev, loads no modules and sets only network sysctls.
type Machine struct {
	Shell
	owner       testing.TB
	spec        Spec
	network     *Network
	dir         string
	provisioned bool

	// power guards what follows, since a machine may reboot by itself. All of it belongs to the current boot.
	power sync.Mutex
	init  *Process
	ports []string
}

// NewMachine returns a machine that is off, with an empty disk. A failed test shows its state.
func (n *Network) NewMachine(tb testing.TB, spec Spec) *Machine {
	tb.Helper()
	m := &Machine{owner: tb, spec: spec.withDefaults(), network: n, dir: n.newDir(tb, spec.Name)}
	m.Shell = Shell{name: spec.Name, try: m.enter}
	if spec.Disk != "" {
		m.plugDisk(tb)
	}
	for name, disk := range spec.DataDisks {
		m.Attach(tb, name, disk)
	}
	tb.Cleanup(func() {
		if tb.Failed() && m.running() != nil {
			m.report(tb)
		}
		m.PowerOff(tb)
	})
	return m
}

// PowerOn returns once systemd has started. On an empty disk, Ignition runs first.
func (m *Machine) PowerOn(tb testing.TB) {
	tb.Helper()
	if err := m.TryPowerOn(tb); err != nil {
		tb.Fatal(err)
	}
}

// TryPowerOn is PowerOn for a boot that may stop before systemd. The error holds the end of its log.
func (m *Machine) TryPowerOn(tb testing.TB) error {
	tb.Helper()
	m.power.Lock()
	defer m.power.Unlock()
	return m.boot(tb)
}

func (m *Machine) boot(tb testing.TB) error {
	tb.Helper()
	if m.init != nil {
		tb.Fatalf("%s is already on", m.name)
	}
	if err := errors.Join(
		os.MkdirAll(filepath.Join(m.dir, "state"), 0o755),
		os.WriteFile(filepath.Join(m.dir, "config.ign"), m.spec.Ignition, 0o600),
	); err != nil {
		tb.Fatal(err)
	}
	ns, err := newNamespace()
	if err != nil {
		tb.Fatal(err)
	}
	defer ns.close()
	for i, mac := range m.spec.MACs {
		port := m.network.newPort()
		m.network.Run(tb, "ip", "link", "add", port, "type", "veth",
			"peer", "name", fmt.Sprintf("eth%d", i), "address", mac, "netns", ns.path())
		m.network.attach(tb, port, mac)
		m.ports = append(m.ports, port)
	}

	var cmdline string
	if !m.provisioned {
		cmdline = firstBootArgs("metal")
	}
	root := standin.Root(tb, m.spec.Shape)
	cmd := ns.command(context.Background(), "bash", "-c", powerOnScript, "power-on", root, m.dir, cmdline)
	cmd.SysProcAttr.Cloneflags = ownNamespaces
	cmd.SysProcAttr.Setsid = true
	m.init = start(tb, cmd, m.dir)
	m.provisioned = true
	Eventually(tb, time.Minute, func() error {
		if m.init.Exited() {
			return nil
		}
		_, err := os.Stat(fmt.Sprintf("/proc/%d/root/run/systemd/private", m.init.cmd.Process.Pid))
		return err
	})
	if m.init.Exited() {
		return fmt.Errorf("%s did not boot:\n%s", m.name, lastLines(m.init.Log(), 15))
	}
	go m.bootAgainIfAsked(m.init)
	return nil
}

// bootAgainIfAsked plays the firmware. The kernel ends the init of a namespace with SIGHUP if it asks for a reboot.
func (m *Machine) bootAgainIfAsked(init *Process) {
	<-init.done
	m.power.Lock()
	defer m.power.Unlock()
	if m.init != init || init.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGHUP {
		return
	}
	m.cutPower()
	if err := m.boot(m.owner); err != nil {
		m.owner.Error(err)
	}
}

// running returns the machine's init, or nil if it is off.
func (m *Machine) running() *Process {
	m.power.Lock()
	defer m.power.Unlock()
	if m.init == nil || m.init.Exited() {
		return nil
	}
	return m.init
}

// PowerOff cuts the power: every process is killed at once. The disk stays.
func (m *Machine) PowerOff(tb testing.TB) {
	tb.Helper()
	m.power.Lock()
	defer m.power.Unlock()
	m.cutPower()
}

func (m *Machine) cutPower() {
	if m.init == nil {
		return
	}
	// Unplug first, since a peer must not hear the kernel close the dead processes' connections.
	for _, port := range m.ports {
		_, _ = m.network.Try("ip", "link", "delete", port) // It is gone already if the machine shut down.
	}
	m.kill()
	m.init = nil
	m.ports = nil
}

// kill also thaws what runc had frozen at that moment. Under cgroup v1 a frozen process does not die.
func (m *Machine) kill() {
	_ = m.init.cmd.Process.Kill() // It may have ended already.
	for {
		select {
		case <-m.init.done:
			return
		case <-time.After(time.Second):
			const thaw = `find "$0"/freezer/ -name freezer.state -exec tee {} + <<<THAWED`
			_, _ = m.network.Try("bash", "-c", thaw, m.dir) // A cgroup may go meanwhile.
		}
	}
}

// Reboot shuts the machine down in order, and powers it on again.
func (m *Machine) Reboot(tb testing.TB) {
	tb.Helper()
	init := m.running()
	if init == nil {
		tb.Fatalf("%s is off", m.name)
		return
	}
	// The shutdown may kill the command before it returns.
	_, err := m.Try("systemctl poweroff --no-block")
	select {
	case <-init.done:
	case <-time.After(commandTimeout):
		tb.Fatalf("%s did not shut down (%v)", m.name, err)
	}
	m.PowerOff(tb)
	m.PowerOn(tb)
}

// Wipe powers the machine off and empties its disk, but no data disk. The next boot is a first boot, with this config.
func (m *Machine) Wipe(tb testing.TB, ignition []byte) {
	tb.Helper()
	m.PowerOff(tb)
	// A node that waits for a data disk has an immutable folder.
	const remove = `rm -rf "$0" 2>/dev/null || { chattr -Rf -i "$0"; rm -rf "$0"; }`
	m.network.Run(tb, "bash", "-c", remove, filepath.Join(m.dir, "state"))
	m.spec.Ignition = ignition
	m.provisioned = false
}

func (m *Machine) enter(script string) (string, error) {
	init := m.running()
	if init == nil {
		return "", errors.New("the machine is off")
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	// setsid does the fork. A shutdown stops every process, and nsenter would then stop too and never reap its child,
	// which keeps the machine from ending.
	cmd := exec.CommandContext(ctx, "nsenter", "--target", strconv.Itoa(init.cmd.Process.Pid), "--no-fork",
		"--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--", "setsid", "--fork", "--wait",
		"setpriv", "--bounding-set", "-sys_time,-sys_module,-sys_rawio", "bash", "-euo", "pipefail", "-c", script)
	cmd.Env = []string{"HOME=/root", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/opt/bin"}
	return output(cmd)
}
