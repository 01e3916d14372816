package image_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/stock"
	"github.com/parbake/parbake/e2e/internal/suite"
)

const (
	bootTimeout = 8 * time.Minute
	nodeMAC     = "52:54:00:00:00:21"
	nodeIP      = "192.0.2.21"
	firmware    = "/usr/share/ovmf/OVMF.fd"
)

const clusterFile = `version: 1
name: baked
os: OS
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl]
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
host: {sysctls: {vm.max_map_count: 262145}}
artifacts: {mirror: "` + lab.MirrorURL + `"}
butane: [report.bu]
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: w1, ip: ` + nodeIP + `/24, mac: "` + nodeMAC + `"}
pools:
  - {name: spot}
`

// The node reports on its console, so that the test needs nothing of the image.
const reportSnippet = `systemd:
  units:
    - name: report.service
      enabled: true
      contents: |
        [Unit]
        Wants=network-online.target
        After=network-online.target
        [Service]
        ExecStart=/usr/bin/bash -c '\
          address=$(ip -4 -o address show scope global | grep -o "192[0-9./]*" | head -n1); \
          echo "report: $(uname -n) $$address $(cat /proc/sys/vm/max_map_count)" >/dev/ttyS0'
        [Install]
        WantedBy=multi-user.target
`

// The second disk gets a partition and a file system, and a file is written into that.
const storageSnippet = `storage:
  disks:
    - {device: /dev/vdb, wipe_table: true, partitions: [{label: data}]}
  filesystems:
    - {device: /dev/disk/by-partlabel/data, format: ext4, path: /var/data, with_mount_unit: true}
  files:
    - {path: /var/data/mark, contents: {inline: on the data disk}}
`

func (u user) cluster(t *testing.T, shape standin.Shape, more ...string) {
	t.Helper()
	u.write(t, "cluster.yaml", strings.Replace(clusterFile, "OS", string(shape), 1)+strings.Join(more, "\n"))
	u.snippet(t, "report.bu", shape, reportSnippet)
}

func (u user) snippet(t *testing.T, name string, shape standin.Shape, text string) {
	t.Helper()
	version := map[standin.Shape]string{standin.Flatcar: "1.1.0", standin.FCOS: "1.5.0"}[shape]
	u.write(t, name, "variant: "+string(shape)+"\nversion: "+version+"\n"+text)
}

// bootable returns an image that boots the stand-in.
func bootable(t *testing.T, layout stock.Layout, shape standin.Shape) stock.Image {
	t.Helper()
	return stock.Image{Layout: layout, System: stock.System{
		Kernel:     standin.Kernel(),
		KernelArgs: standin.KernelArgs,
		Initramfs:  standin.Initramfs(t),
		Root:       standin.RootImage(t, shape),
	}}
}

// powerOn starts w1 from its firmware: QEMU is given no kernel and no config.
func powerOn(t *testing.T, shape standin.Shape, spec lab.VMSpec) *lab.VM {
	t.Helper()
	spec.Spec = lab.Spec{Name: "w1", Shape: shape, MACs: []string{nodeMAC}}
	spec.Firmware, spec.NICOptions = true, "romfile="
	vm := lab.NewNetwork(t).NewVM(t, spec)
	vm.PowerOn(t)
	return vm
}

func fromDisk(path string) lab.VMSpec {
	return lab.VMSpec{Disks: []string{path}, QEMUArgs: []string{"-bios", firmware}}
}

func fromISO(path string) lab.VMSpec {
	return lab.VMSpec{QEMUArgs: []string{"-cdrom", path, "-boot", "order=d"}}
}

func awaitConfigured(t *testing.T, vm *lab.VM, timeout time.Duration) {
	t.Helper()
	vm.Console.AwaitLog(t, timeout, "report: ")
	vm.Console.AwaitLog(t, 5*time.Second, "report: w1 "+nodeIP+"/24 262145")
}

// TestPackerProvisionsAndRearms is the boot of a baked Flatcar disk that always runs.
func TestBakedDiskBoots(t *testing.T) {
	t.Parallel()
	layouts := map[standin.Shape]stock.Layout{standin.Flatcar: stock.FlatcarDisk, standin.FCOS: stock.FCOSDisk}
	for _, shape := range suite.Shapes(standin.FCOS) {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.cluster(t, shape)
			u.stock(t, "stock", bootable(t, layouts[shape], shape))
			u.snippet(t, "storage.bu", shape, storageSnippet)
			u.run(t, `
				sed -i 's/^host: {/&kernelArguments: [from_cluster=1], /; s/report.bu/&, storage.bu/' cluster.yaml
				parbake bake cluster.yaml w1 --image stock -o w1.raw
				truncate -s 64M data.raw`)

			spec := fromDisk(u.path("w1.raw"))
			spec.Disks = append(spec.Disks, u.path("data.raw"))
			vm := powerOn(t, shape, spec)
			awaitConfigured(t, vm, bootTimeout)
			vm.Await(t, time.Minute, "grep from_cluster=1 /proc/cmdline")
			if reboots := strings.Count(vm.Console.Log(), "rebooting with new kernel arguments"); reboots != 1 {
				t.Errorf("the machine rebooted %d times for its kernel arguments", reboots)
			}
			vm.Expect(t, "findmnt -no SOURCE /var/data; cat /var/data/mark", "/dev/vdb1\non the data disk")
			if shape == standin.Flatcar {
				// GRUB could read the rebuilt partition.
				vm.Await(t, time.Minute, "grep from_oem=1 /proc/cmdline")
			}
			vm.Await(t, time.Minute, "sync")
			vm.PowerOff(t)
			u.refused(t, "parbake bake cluster.yaml w1 --force --image w1.raw -o again.raw", "first boot is spent")
		})
	}
	if path := os.Getenv("PARBAKE_IMAGE"); path != "" {
		t.Run("vendor", func(t *testing.T) { bootVendorImage(t, path) })
	}
}

// bootVendorImage takes an amd64 disk with 512-byte sectors, or an ISO.
func bootVendorImage(t *testing.T, path string) {
	u := newUser(t)
	u.write(t, "path", path)
	u.root(t, `cp --sparse=always "$(<path)" stock; chmod 644 stock`)
	found := u.run(t, "parbake bake --ignition a.ign --image stock -o probe; rm probe")
	shape, out, from := standin.FCOS, "w1.raw", fromDisk
	if strings.Contains(found, "Flatcar") {
		shape = standin.Flatcar
	}
	if strings.Contains(found, "ISO") {
		out, from = "w1.iso", fromISO
	}
	u.cluster(t, shape)
	t.Log(u.run(t, "parbake bake cluster.yaml w1 --image stock -o "+out))
	spec := from(u.path(out))
	spec.MemoryMiB = 4096
	awaitConfigured(t, powerOn(t, shape, spec), 20*time.Minute)
}
