// Package netboot_test boots stand-in machines through real firmware, DHCP and
// boot loaders. Only the stand-in's kernel and initramfs come over the network:
// the system that the vendors pack into their initrd is a read-only drive here.
package netboot_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const (
	address   = lab.Services + ":8080"
	serverURL = "http://" + address

	firstMAC, secondMAC = "52:54:00:00:00:21", "52:54:00:00:00:2a"
	unknownMAC          = "52:54:00:00:00:99"
	nodeIP              = "192.0.2.21"

	// Every sign that the cluster file admits in a kernel argument.
	oddArgument = "note=a_b.c,d:e=f/g@h+[i]^j-k"

	ignitionDone = "standin: Ignition finished"

	firmwareTime = 6 * time.Minute
	bootTime     = 6 * time.Minute
)

// A release is where a publisher keeps the files of one version.
type release struct {
	version, kernel, initrd string
	others                  []string
}

const (
	flatcarDir = "stable.release.flatcar-linux.net/amd64-usr/4593.2.5/flatcar_production_"
	fcosDir    = "builds.coreos.fedoraproject.org/prod/streams/stable/builds/43.20260105.3.0/x86_64/" +
		"fedora-coreos-43.20260105.3.0-live-"
)

var releases = map[standin.Shape]release{
	standin.Flatcar: {
		version: "4593.2.5",
		kernel:  flatcarDir + "pxe.vmlinuz",
		initrd:  flatcarDir + "pxe_image.cpio.gz",
		others:  []string{flatcarDir + "image.bin.bz2", flatcarDir + "image.bin.bz2.sig"},
	},
	standin.FCOS: {
		version: "43.20260105.3.0",
		kernel:  fcosDir + "kernel.x86_64",
		initrd:  fcosDir + "initramfs.x86_64.img",
		others:  []string{fcosDir + "rootfs.x86_64.img"},
	},
}

// A site is a network, a cluster whose node w1 is to be booted, and a filled cache.
type site struct {
	*lab.Network
	cluster *parbake.Cluster
	shape   standin.Shape
	cache   string
}

func newSite(t *testing.T, shape standin.Shape, overrides ...string) *site {
	t.Helper()
	r := releases[shape]
	standinArgs := strings.ReplaceAll(standin.KernelArgs, " ", ", ")
	base := fmt.Sprintf(`
version: 1
name: demo
os: %s
osVersion: %q
host:
  kernelArguments: [%s, %q]
  sysctls: {vm.max_map_count: 123456}
nodes:
  - {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11, mac: "52:54:00:00:00:11"}
  - {name: w1, ip: %s, mac: [%q, %q]}
`, shape, r.version, standinArgs, oddArgument, nodeIP, firstMAC, strings.ToUpper(secondMAC))

	s := &site{
		Network: lab.NewNetwork(t),
		cluster: parbake.NewCluster(t, base, overrides...),
		shape:   shape,
		cache:   t.TempDir(),
	}
	cache.Script(t, s.cache, `
		install -Dm644 "$1" "$2"
		install -Dm644 "$3" "$4"
		for other in "${@:5}"; do echo "stand-in for ${other##*/}" >"$other"; done`,
		append([]string{standin.Kernel(), r.kernel, standin.Initramfs(t), r.initrd}, r.others...)...)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.cluster.Dir, name) }

func (s *site) serve(t *testing.T, flags ...string) *lab.Process {
	t.Helper()
	server := s.Start(t, parbake.Binary(t),
		append([]string{"serve", s.path(parbake.File), "--listen", address, "--cache", s.cache}, flags...)...)
	server.AwaitLog(t, time.Minute, "/boot.ipxe")
	return server
}

// export returns the folder that parbake export has written.
func (s *site) export(t *testing.T, kind string) string {
	t.Helper()
	s.cluster.Merge(t, "artifacts: null")
	s.cluster.Run(t, "export", kind, parbake.File, "-o", kind, "--url", serverURL, "--cache", s.cache)
	return s.path(kind)
}

// dhcp starts the site's own DHCP server, which knows nothing of booting unless
// options say so. It has a host of its own, since ProxyDHCP needs the same port.
func (s *site) dhcp(t *testing.T, options ...string) {
	t.Helper()
	const onItsOwnHost = `
		ip link add eth0 up type veth peer name dhcp netns /proc/self/fd/3
		ip address add 192.0.2.3/24 dev eth0
		nsenter --net=/proc/self/fd/3 ip link set dhcp up master ` + lab.Bridge + `
		exec dnsmasq --no-daemon --conf-file=/dev/null --port=0 --leasefile-ro "$@"`
	args := []string{"-c", `exec unshare --net bash -ec "$0" dnsmasq "$@" 3</proc/self/ns/net`, onItsOwnHost}
	dnsmasq := s.Start(t, "bash", slices.Concat(args, lab.DHCP(nil), options)...)
	dnsmasq.AwaitLog(t, time.Minute, "started")
}

const reserved = "--dhcp-host=" + firstMAC + "," + secondMAC + "," + nodeIP

// Firmware, as parts of a lab.VMSpec.
var (
	// SeaBIOS, with iPXE in the card's ROM.
	bios = lab.VMSpec{QEMUArgs: []string{"-machine", "graphics=off", "-boot", "order=nc"}}
	// OVMF with no ROM in the card, so that its own PXE client runs.
	uefi = lab.VMSpec{QEMUArgs: []string{"-bios", "/usr/share/ovmf/OVMF.fd"}, NICOptions: "romfile=,bootindex=1"}
)

func (s *site) powerOn(t *testing.T, firmware lab.VMSpec, macs ...string) *lab.VM {
	t.Helper()
	firmware.Spec, firmware.Firmware = lab.Spec{Name: "w1", Shape: s.shape, MACs: macs}, true
	vm := s.NewVM(t, firmware)
	vm.PowerOn(t)
	return vm
}

// expectNode checks that a machine has become w1, and returns its kernel line.
func expectNode(t *testing.T, vm *lab.VM) string {
	t.Helper()
	vm.Console.AwaitLog(t, firmwareTime, ignitionDone)
	vm.Await(t, bootTime, "ip -4 address | grep -w "+nodeIP)
	vm.Expect(t, "uname -n; sysctl -n vm.max_map_count", "w1\n123456")
	line := vm.Run(t, "cat /proc/cmdline")
	if !slices.Contains(strings.Fields(line), oddArgument) {
		t.Errorf("host.kernelArguments were changed on the way: %s", line)
	}
	return line
}

const diskGreeting = "booted from disk"

// bootableDisk returns a disk whose boot sector prints diskGreeting on the serial port.
func bootableDisk(t *testing.T) string {
	t.Helper()
	code := []byte{0xba, 0xf8, 0x03} // mov dx, 0x3f8
	for _, c := range []byte(diskGreeting) {
		code = append(code, 0xb0, c, 0xee) // mov al, c; out dx, al
	}
	code = append(code, 0xf4, 0xeb, 0xfd) // hlt, for ever
	disk := make([]byte, 1<<20)
	copy(disk, code)
	copy(disk[510:], []byte{0x55, 0xaa})
	path := filepath.Join(t.TempDir(), "disk")
	if err := os.WriteFile(path, disk, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expectFallThrough boots a machine that has the network first in its boot order, and a system on its disk.
func (s *site) expectFallThrough(t *testing.T, mac string) (console string) {
	t.Helper()
	firmware := bios
	firmware.Disks = []string{bootableDisk(t)}
	vm := s.powerOn(t, firmware, mac)
	vm.Console.AwaitLog(t, firmwareTime, diskGreeting)
	vm.PowerOff(t)
	return vm.Console.Log()
}

func (s *site) get(t *testing.T, url string, want int) string {
	t.Helper()
	response, err := s.HTTPClient().Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != want {
		t.Fatalf("%s: %s, %v; want %d %s", url, response.Status, err, want, http.StatusText(want))
	}
	return string(body)
}

func find(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[1]
}

// steps returns the steps that a server's log shows for a MAC.
func steps(server *lab.Process, mac string) string {
	var all []string
	for line := range strings.Lines(server.Log()) {
		if fields := strings.Fields(line); len(fields) > 4 && fields[2] == mac {
			all = append(all, fields[4])
		}
	}
	return strings.Join(slices.Compact(all), " ")
}
