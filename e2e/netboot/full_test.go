//go:build full

package netboot_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestFedoraCoreOSBootsUnderUEFI(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.FCOS)
	s.dhcp(t, reserved)
	server := s.serve(t, "--proxy-dhcp", lab.Bridge)

	line := expectNode(t, s.powerOn(t, uefi, firstMAC))
	// The stand-in has no use for the root file system, so the test asks in its place.
	rootfs := find(t, `coreos\.live\.rootfs_url=(\S+)`, line)
	if got := s.get(t, rootfs, http.StatusOK); !strings.Contains(got, "live-rootfs") {
		t.Errorf("the root file system is %q", got)
	}
	if got, want := steps(server, firstMAC), "dhcp ipxe dhcp script kernel initrd config rootfs"; got != want {
		t.Errorf("the server showed %q, want %q", got, want)
	}
}

func TestMatchboxBootsTheNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	s.matchbox(t)
	s.dhcp(t, reserved, "--dhcp-boot="+serverURL+"/boot.ipxe")
	expectNode(t, s.powerOn(t, bios, firstMAC))
}

func TestPXELINUXBootsTheNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	tree := s.ipxeTree(t)
	cache.Script(t, tree, "cp /usr/lib/PXELINUX/lpxelinux.0 /usr/lib/syslinux/modules/bios/ldlinux.c32 .")
	s.dhcp(t, reserved, "--enable-tftp", "--tftp-root="+tree, "--dhcp-boot=lpxelinux.0")
	s.expectFallThrough(t, unknownMAC)
	expectNode(t, s.powerOn(t, bios, secondMAC))
}

func TestGRUBBootsTheNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.FCOS)
	tree := s.ipxeTree(t)
	cache.Script(t, tree, "grub-mknetdir --net-directory=. --subdir=grub -d /usr/lib/grub/x86_64-efi")
	s.dhcp(t, reserved, "--enable-tftp", "--tftp-root="+tree, "--dhcp-boot=grub/x86_64-efi/core.efi")
	expectNode(t, s.powerOn(t, uefi, secondMAC))
}

// The first card is not in the cluster file, and the config must follow the card that boots.
func TestAMachineBootsFromItsSecondCard(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.FCOS)
	s.dhcp(t, reserved, "--dhcp-boot="+serverURL+"/boot.ipxe")
	server := s.serve(t)
	vm := s.powerOn(t, bios, unknownMAC, secondMAC)
	vm.Console.AwaitLog(t, bootTime, ignitionDone)
	got := steps(server, unknownMAC) + ", " + steps(server, secondMAC)
	if got != "unknown, script kernel initrd config" {
		t.Errorf("the server showed %q", got)
	}
}

// UEFI firmware goes on only if iPXE ends with a failure.
func TestUEFIGoesOnToItsNextBootDevice(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	s.dhcp(t, "--conf-file="+s.ipxeTree(t)+"/dnsmasq.conf", "--enable-tftp", "--tftp-root=/usr/lib/ipxe")
	cache.Script(t, s.cluster.Dir, "rm -r ipxe/mac")
	vm := s.powerOn(t, uefi, firstMAC)
	vm.Console.AwaitLog(t, firmwareTime, "goes on to its next boot device")
	vm.Console.AwaitLog(t, time.Minute, "BdsDxe: failed to start")
}

func TestAStaticAddressOnABondTakesOverFromDHCP(t *testing.T) {
	t.Parallel()
	for _, shape := range standin.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, shape, fmt.Sprintf(`
nodes:
  - {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11}
  - {name: w1, ip: %s/24, mac: [%q, %q], link: {gateway: %s, bond: {mode: active-backup}}}
`, nodeIP, firstMAC, secondMAC, lab.Gateway))
			s.dhcp(t)
			s.serve(t, "--proxy-dhcp", lab.Bridge)
			vm := s.powerOn(t, bios, firstMAC, secondMAC)
			expectNode(t, vm)
			if addresses := vm.Run(t, "ip -4 -brief address show dev bond0"); !strings.Contains(addresses, nodeIP) {
				t.Errorf("bond0 has %s", addresses)
			}
			vm.Await(t, firmwareTime, "curl -fsS "+serverURL+"/boot.ipxe")
			// Flatcar's initramfs can make no bond, so it must not have to fetch the config.
			if line := vm.Run(t, "cat /proc/cmdline"); strings.Contains(line, "config.url") != (shape == standin.FCOS) {
				t.Errorf("the kernel line is %s", line)
			}
		})
	}
}

func TestAFailedInstallIsShownAndDoesNotCount(t *testing.T) {
	t.Parallel()
	s := newInstallSite(t, "/dev/absent")
	server := s.serve(t, "--state", s.path("state"))
	m, configURL := s.installer(t)
	m.PowerOn(t)
	server.AwaitLog(t, firmwareTime, "installDisk /dev/absent does not exist")
	s.get(t, configURL, http.StatusOK)
}

// Both disks hold an older install, and the firmware is UEFI.
func TestAnInstallBesideAnOlderOne(t *testing.T) {
	t.Parallel()
	for shape, label := range map[standin.Shape]string{standin.Flatcar: "OEM", standin.FCOS: "boot"} {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, shape, fmt.Sprintf(`
nodes:
  - {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11}
  - name: w1
    ip: %s/24
    mac: %q
    link: {gateway: %s, bond: {mode: active-backup}}
    installDisk: /dev/vda
    install: {butane: [installer.bu], kernelArguments: [%s]}
`, nodeIP, firstMAC, lab.Gateway, strings.ReplaceAll(standin.KernelArgs, " ", ", ")))
			s.writeInstaller(t)
			s.dhcp(t)
			server := s.serve(t, "--proxy-dhcp", lab.Bridge, "--state", s.path("state"))
			cache.Script(t, s.cluster.Dir, `
				for disk in target other; do
					truncate -s 32M $disk
					printf 'label: gpt\nstart=2048, size=8M\n' | sfdisk -q $disk
					mkfs.ext4 -qF -L "$1" -E offset=1048576 $disk 8M
				done`, label)
			firmware := uefi
			firmware.Disks = []string{s.path("target"), s.path("other")}
			vm := s.powerOn(t, firmware, firstMAC)

			server.AwaitLog(t, firmwareTime+bootTime,
				"/dev/vdb1 is not on installDisk /dev/vda and has the label "+label)
			if strings.Contains(server.Log(), "/dev/vda1") {
				t.Errorf("the disk that is to be erased was named too:\n%s", server.Log())
			}
			vm.Await(t, time.Minute, "systemctl is-failed parbake-install && test ! -e /run/tried")
			vm.Run(t, find(t, `sudo (wipefs .*)`, server.Log()))
			vm.Run(t, "systemctl restart --no-block parbake-install")
			server.AwaitLog(t, bootTime, "installed  1 of 1")

			if shape == standin.Flatcar {
				vm.Run(t, "! grep config.url /proc/cmdline")
				entries := vm.Run(t, "efibootmgr")
				network := find(t, `BootCurrent: (\w+)`, entries)
				disk := find(t, `Boot(\w+)\* Flatcar \(parbake\)\s+HD\(1,GPT.*\\efi\\boot\\bootx64\.efi`, entries)
				find(t, "(BootOrder: "+network+","+disk+")", entries)
			}
		})
	}
}
