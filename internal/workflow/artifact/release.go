package artifact

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Release is one release of an operating system for one architecture.
type Release struct {
	OS      string // "flatcar" or "fcos"
	Channel string
	Version string // empty: the channel's current release
	Arch    string // "amd64" or "arm64"
}

// OSKind is a form in which an operating system is published.
type OSKind string

// The kinds of OS image.
const (
	Metal     OSKind = "metal"     // a raw disk, which is also what flatcar-install writes
	Metal4K   OSKind = "metal4k"   // a raw disk with 4096-byte sectors; Fedora CoreOS only
	QEMU      OSKind = "qemu"      // a qcow2 disk
	OpenStack OSKind = "openstack" // a qcow2 disk
	ISO       OSKind = "iso"       // a live ISO
	PXE       OSKind = "pxe"       // a kernel, an initrd and, for Fedora CoreOS, a root file system
)

// OSKinds lists every kind.
func OSKinds() []OSKind { return []OSKind{Metal, Metal4K, QEMU, OpenStack, ISO, PXE} }

// OSRole says what one file of a release is for.
type OSRole string

// The roles, named as in Fedora CoreOS stream metadata.
const (
	Image  OSRole = "disk"
	Kernel OSRole = "kernel"
	Initrd OSRole = "initramfs"
	Rootfs OSRole = "rootfs"
)

// OSFile is one published file of a release.
type OSFile struct {
	Release Release
	Kind    OSKind
	Role    OSRole
	URL     string // at the publisher
	Path    string // in a cache or mirror
}

const (
	flatcar  = "flatcar"
	fcosHost = "builds.coreos.fedoraproject.org"
)

// String names the release as in "flatcar stable 4593.2.5 (amd64)".
func (r Release) String() string {
	return fmt.Sprintf("%s %s %s (%s)", r.OS, r.Channel, cmp.Or(r.Version, "current"), r.Arch)
}

// ChannelPath returns the folder, in the mirror layout, that holds one folder
// for each version of the release's channel.
func (r Release) ChannelPath() string {
	if r.OS == flatcar {
		return r.Channel + ".release.flatcar-linux.net/" + r.Arch + "-usr"
	}
	return fcosHost + "/prod/streams/" + r.Channel + "/builds"
}

// Files returns the files that make up the release in the given form. It uses
// no network, so a Fedora CoreOS release must name its version.
func (r Release) Files(kind OSKind) ([]OSFile, error) {
	dir, names := r.ChannelPath()+"/"+cmp.Or(r.Version, "current"), r.flatcarNames(kind)
	if r.OS != flatcar {
		if r.Version == "" {
			return nil, fmt.Errorf("the version of %s is not known; set osVersion, or run parbake fetch --os-image %s to pin the current one", r, kind)
		}
		dir, names = dir+"/"+r.fcosArch(), r.fcosNames(kind)
	}
	var files []OSFile
	for _, role := range []OSRole{Image, Kernel, Initrd, Rootfs} {
		if name := names[role]; name != "" {
			path := dir + "/" + name
			files = append(files, OSFile{Release: r, Kind: kind, Role: role, URL: "https://" + path, Path: path})
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s is not published as %s", r, kind)
	}
	return files, nil
}

func (r Release) flatcarNames(kind OSKind) map[OSRole]string {
	const stem = "flatcar_production_"
	switch {
	case kind == Metal:
		return map[OSRole]string{Image: stem + "image.bin.bz2"}
	case kind == QEMU && r.Arch == "arm64":
		return map[OSRole]string{Image: stem + "qemu_uefi_image.img"}
	case kind == QEMU, kind == OpenStack:
		return map[OSRole]string{Image: stem + string(kind) + "_image.img"}
	case kind == ISO && r.Arch == "amd64":
		return map[OSRole]string{Image: stem + "iso_image.iso"}
	case kind == PXE:
		return map[OSRole]string{Kernel: stem + "pxe.vmlinuz", Initrd: stem + "pxe_image.cpio.gz"}
	}
	return nil
}

func (r Release) fcosNames(kind OSKind) map[OSRole]string {
	stem, arch := "fedora-coreos-"+r.Version+"-", r.fcosArch()
	iso, kernel := "live-iso.", "live-kernel."
	major, _, _ := strings.Cut(r.Version, ".")
	if fedora, _ := strconv.Atoi(major); fedora < 42 {
		iso, kernel = "live.", "live-kernel-"
	}
	switch kind {
	case Metal, Metal4K:
		return map[OSRole]string{Image: stem + string(kind) + "." + arch + ".raw.xz"}
	case QEMU, OpenStack:
		return map[OSRole]string{Image: stem + string(kind) + "." + arch + ".qcow2.xz"}
	case ISO:
		return map[OSRole]string{Image: stem + iso + arch + ".iso"}
	case PXE:
		return map[OSRole]string{
			Kernel: stem + kernel + arch,
			Initrd: stem + "live-initramfs." + arch + ".img",
			Rootfs: stem + "live-rootfs." + arch + ".img",
		}
	}
	return nil
}

func (r Release) fcosArch() string {
	if r.Arch == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}
