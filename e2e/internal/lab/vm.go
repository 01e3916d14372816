package lab

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/standin"
)

// A VMSpec describes a VM. Spec.Ignition, if any, arrives through fw_cfg, and the VM then has a disk of its own
// and runs Ignition on its first boot. Without it, KernelArgs, Initrds and Disks decide, as on the real systems.
type VMSpec struct {
	Spec
	// Disks are raw images, attached through virtio. Changes go to the file system labelled ROOT (Flatcar)
	// or root (Fedora CoreOS), and to memory if there is none.
	Disks []string
	// KernelArgs is added to standin.KernelArgs.
	KernelArgs string
	// Initrds are archives that follow standin.Initramfs.
	Initrds []string
	// Firmware leaves the boot to the firmware: QEMU loads no kernel.
	Firmware bool
	// NICOptions is added to each virtio-net-pci device, for example "bootindex=1,romfile=FILE".
	NICOptions string
	// VLAN, if set, plugs the VM into trunk ports that carry the network under this tag only.
	VLAN uint16
	// SegmentVLAN, if set, is the tag under which those ports also carry the second segment.
	SegmentVLAN uint16
	// MemoryMiB is 1536 unless set.
	MemoryMiB int
	// QEMUArgs is added to QEMU's command line.
	QEMUArgs []string
}

// A VM is a stand-in with a kernel of its own, under emulation. It is slow: use it for what a Machine cannot show.
// Its Shell works once systemd has started.
type VM struct {
	Shell
	// Console is QEMU, whose log is the serial console. PowerOn sets it.
	Console *Process

	spec        VMSpec
	network     *Network
	dir         string
	provisioned bool

	mu      sync.Mutex
	port    net.Conn
	replies *bufio.Reader
	ready   bool
}

// NewVM returns a VM that is off. A failed test shows its console and its state.
func (n *Network) NewVM(tb testing.TB, spec VMSpec) *VM {
	tb.Helper()
	spec.Spec = spec.withDefaults()
	vm := &VM{spec: spec, network: n, dir: n.newDir(tb, spec.Name)}
	vm.Shell = Shell{name: spec.Name, try: vm.send}
	if spec.Ignition != nil {
		disk := filepath.Join(vm.dir, "disk")
		label := "ROOT"
		if spec.Shape == standin.FCOS {
			label = "root"
		}
		n.Run(tb, "mkfs.ext4", "-q", "-L", label, "-E", "lazy_itable_init=0", disk, "4G")
		vm.spec.Disks = append([]string{disk}, spec.Disks...)
	}
	tb.Cleanup(func() {
		if tb.Failed() && vm.Console != nil {
			console, _, _ := strings.Cut(vm.Console.Log(), "Call Trace:")
			tb.Logf("console of %s:\n%s", vm.name, lastLines(console, 30))
			if vm.ready {
				vm.report(tb)
			}
		}
		vm.PowerOff(tb)
	})
	return vm
}

// PowerOn starts QEMU and returns at once.
func (vm *VM) PowerOn(tb testing.TB) {
	tb.Helper()
	port, portEnd := socketPair(tb, syscall.SOCK_STREAM)
	vm.port = port
	vm.replies = bufio.NewReader(port)
	vm.ready = false
	files := []*os.File{portEnd}

	args := []string{
		"-accel", "tcg", "-cpu", "Nehalem", "-m", strconv.Itoa(cmp.Or(vm.spec.MemoryMiB, 1536)),
		"-nodefaults", "-display", "none", "-serial", "stdio",
		"-chardev", "socket,id=shell,fd=3", "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=shell",
	}
	for _, disk := range vm.spec.Disks {
		args = append(args, "-drive", "if=virtio,format=raw,cache=unsafe,file="+disk)
	}
	args = append(args, "-drive", "if=virtio,format=raw,readonly=on,file="+standin.RootImage(tb, vm.spec.Shape))
	for i, mac := range vm.spec.MACs {
		card := fmt.Sprintf("virtio-net-pci,netdev=net%d,mac=%s,%s", i, mac, vm.spec.NICOptions)
		backend, file := "tap", vm.network.newTap(tb)
		vm.network.attach(tb, file.Name(), mac)
		if vm.spec.VLAN != 0 {
			backend, file = "socket", vm.trunk(tb, file)
		}
		args = append(args,
			"-netdev", fmt.Sprintf("%s,id=net%d,fd=%d", backend, i, 3+len(files)),
			"-device", strings.TrimSuffix(card, ","))
		files = append(files, file)
	}
	if !vm.spec.Firmware {
		args = append(args, vm.kernelBoot(tb)...)
	}

	cmd := vm.network.Command("qemu-system-x86_64", append(args, vm.spec.QEMUArgs...)...)
	cmd.ExtraFiles = files
	vm.Console = start(tb, cmd, vm.dir)
	vm.provisioned = true
	for _, file := range files {
		file.Close()
	}
}

// trunk returns a trunk port that carries the tap, and the second segment if that has a tag.
func (vm *VM) trunk(tb testing.TB, tap *os.File) *os.File {
	tb.Helper()
	taps := map[uint16]*os.File{vm.spec.VLAN: tap}
	if tag := vm.spec.SegmentVLAN; tag != 0 {
		taps[tag] = vm.network.newTap(tb)
		vm.network.attachToSegment(tb, taps[tag].Name())
	}
	return trunk(tb, taps)
}

// kernelBoot returns the arguments with which QEMU loads the kernel itself.
func (vm *VM) kernelBoot(tb testing.TB) []string {
	tb.Helper()
	var initrd []byte
	for _, path := range append([]string{standin.Initramfs(tb)}, vm.spec.Initrds...) {
		archive, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		// Each archive starts on a four-byte boundary.
		initrd = append(append(initrd, archive...), make([]byte, -len(archive)&3)...)
	}
	args := []string{"-no-reboot", "-kernel", standin.Kernel(), "-initrd", vm.writeFile(tb, "initrd", initrd)}
	cmdline := standin.KernelArgs + " " + vm.spec.KernelArgs
	if vm.spec.Ignition != nil && !vm.provisioned {
		config := vm.writeFile(tb, "config.ign", vm.spec.Ignition)
		args = append(args, "-fw_cfg", "name=opt/com.coreos/config,file="+config)
		cmdline += " " + firstBootArgs("qemu")
	}
	return append(args, "-append", cmdline)
}

// PowerOff cuts the power. What the guest has not synced is lost.
func (vm *VM) PowerOff(tb testing.TB) {
	tb.Helper()
	if vm.Console != nil {
		vm.Console.Stop()
		vm.port.Close()
	}
}

// Await is Shell.Await, but gives up as soon as QEMU has ended, as it does when the boot fails.
func (vm *VM) Await(tb testing.TB, timeout time.Duration, script string) (out string) {
	tb.Helper()
	Eventually(tb, timeout, func() (err error) {
		if out, err = vm.Try(script); err != nil && vm.Console.Exited() {
			tb.Fatalf("%s is off: %v", vm.name, err)
		}
		return err
	})
	return out
}

func (vm *VM) writeFile(tb testing.TB, name string, data []byte) string {
	tb.Helper()
	path := filepath.Join(vm.dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// send talks to the guest's /usr/lib/standin/shell.
func (vm *VM) send(script string) (string, error) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if vm.port == nil {
		return "", errors.New("the machine is off")
	}
	if !vm.ready {
		if _, err := vm.receive(1, time.Second); err != nil {
			return "", fmt.Errorf("systemd has not started: %w", err)
		}
		vm.ready = true
	}
	if _, err := vm.port.Write([]byte(script + "\x00")); err != nil {
		return "", err
	}
	reply, err := vm.receive(3, commandTimeout)
	if err != nil {
		// A late reply would be taken for that of the next script.
		vm.port.Close()
		return "", err
	}
	if reply[0] != "0" {
		err = errors.New("exit status " + reply[0])
	}
	return result(reply[1], reply[2], err)
}

func (vm *VM) receive(count int, timeout time.Duration) ([]string, error) {
	if err := vm.port.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	fields := make([]string, count)
	for i := range fields {
		field, err := vm.replies.ReadString(0)
		if err != nil {
			return nil, err
		}
		fields[i] = strings.TrimSuffix(field, "\x00")
	}
	return fields, nil
}
