package osrelease

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

// Kind is a form in which an operating system is published.
type Kind string

// The kinds of OS image.
const (
	Metal     Kind = "metal"     // a raw disk, which is also what flatcar-install writes
	Metal4K   Kind = "metal4k"   // a raw disk with 4096-byte sectors; Fedora CoreOS only
	QEMU      Kind = "qemu"      // a qcow2 disk
	OpenStack Kind = "openstack" // a qcow2 disk
	ISO       Kind = "iso"       // a live ISO
	PXE       Kind = "pxe"       // a kernel, an initrd and, for Fedora CoreOS, a root file system
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Metal, Metal4K, QEMU, OpenStack, ISO, PXE} }

// Role says what one file of a release is for.
type Role string

// The roles, named as in Fedora CoreOS stream metadata.
const (
	Image  Role = "disk"
	Kernel Role = "kernel"
	Initrd Role = "initramfs"
	Rootfs Role = "rootfs"
)

// File is one published file of a release.
type File struct {
	Release Release
	Kind    Kind
	Role    Role
	URL     string // at the publisher
	Path    string // in a cache or mirror
}

// FilesOf lists what a node needs to boot from one kind of image. Where a live
// Flatcar will install to disk, that includes the disk image, which it downloads.
func FilesOf(c *cluster.Cluster, n *cluster.Node, kind Kind) ([]File, error) {
	r := Of(c, n)
	files, err := r.Files(kind)
	if err != nil {
		return nil, err
	}
	installs := n.InstallDisk != "" && (kind == PXE || kind == ISO)
	if !r.IsFlatcar() || !installs {
		return files, nil
	}
	disk, err := r.Files(Metal)
	return append(files, disk...), err
}

// Files returns the files that make up the release in the given form. It uses
// no network, so a Fedora CoreOS release must name its version.
func (r Release) Files(kind Kind) ([]File, error) {
	dir := r.ChannelPath() + "/" + cmp.Or(r.Version, "current")
	var names map[Role]string
	switch {
	case r.IsFlatcar():
		names = r.flatcarNames(kind)
	case r.Version == "":
		return nil, fmt.Errorf("the version of %s is not known; "+
			"set osVersion, or run parbake fetch --os-image %s to pin the current one", r, kind)
	default:
		dir += "/" + r.FCOSArch()
		names = r.fcosNames(kind)
	}
	var files []File
	for _, role := range []Role{Image, Kernel, Initrd, Rootfs} {
		if name := names[role]; name != "" {
			path := dir + "/" + name
			files = append(files, File{Release: r, Kind: kind, Role: role, URL: "https://" + path, Path: path})
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s is not published as %s", r, kind)
	}
	return files, nil
}

func (r Release) flatcarNames(kind Kind) map[Role]string {
	const stem = "flatcar_production_"
	switch {
	case kind == Metal:
		return map[Role]string{Image: stem + "image.bin.bz2"}
	case kind == QEMU && r.Arch == "arm64":
		return map[Role]string{Image: stem + "qemu_uefi_image.img"}
	case kind == QEMU, kind == OpenStack:
		return map[Role]string{Image: stem + string(kind) + "_image.img"}
	case kind == ISO && r.Arch == "amd64":
		return map[Role]string{Image: stem + "iso_image.iso"}
	case kind == PXE:
		return map[Role]string{Kernel: stem + "pxe.vmlinuz", Initrd: stem + "pxe_image.cpio.gz"}
	}
	return nil
}

func (r Release) fcosNames(kind Kind) map[Role]string {
	stem := "fedora-coreos-" + r.Version + "-"
	arch := r.FCOSArch()
	iso, kernel := "live-iso.", "live-kernel."
	if r.fedoraVersion() < 42 {
		iso, kernel = "live.", "live-kernel-"
	}
	switch kind {
	case Metal, Metal4K:
		return map[Role]string{Image: stem + string(kind) + "." + arch + ".raw.xz"}
	case QEMU, OpenStack:
		return map[Role]string{Image: stem + string(kind) + "." + arch + ".qcow2.xz"}
	case ISO:
		return map[Role]string{Image: stem + iso + arch + ".iso"}
	case PXE:
		return map[Role]string{
			Kernel: stem + kernel + arch,
			Initrd: stem + "live-initramfs." + arch + ".img",
			Rootfs: stem + "live-rootfs." + arch + ".img",
		}
	}
	return nil
}

func (r Release) fedoraVersion() int {
	major, _, _ := strings.Cut(r.Version, ".")
	version, _ := strconv.Atoi(major)
	return version
}
