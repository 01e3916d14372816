// Package netboot says how a node boots from the network: which files it
// loads, with which kernel line, in the words of each boot loader.
//
// Package plan turns a cluster into Targets. Package export writes them as
// files for a site's own boot server, and package server serves them itself.
package netboot

import (
	"fmt"
	"path"
	"slices"
)

// A Target is a node or a pool, ready to boot from the network.
type Target struct {
	Name string
	OS   string // as in the cluster file
	Arch string // as in the cluster file

	// MACs are the cards of a node, or the machines of a pool.
	MACs []MAC
	Pool bool
	// AdoptsUpTo is the size to which a pool grows by taking unknown machines.
	// It is zero unless the user has asked for that.
	AdoptsUpTo int

	Files Files
	// Arguments are the user's part of the kernel line. The cluster file
	// admits no character in them that a boot loader would act on.
	Arguments []string
	// InstallDisk is empty for a target that runs from memory.
	InstallDisk string
	// OfflineInitramfs is set if the initramfs may be unable to reach the boot
	// server, so that the boot loader must bring the config as an initrd.
	OfflineInitramfs bool

	// Ignition returns the config of the system that comes over the network:
	// the node itself, or its installer. It may be called concurrently.
	Ignition func(Installer) ([]byte, error)
	// ConfigInitrd wraps such a config in an initrd, where the OS looks for one.
	ConfigInitrd func(ignition []byte) ([]byte, error)
}

// MemoryNote is for whoever runs a node from memory. Sources: diskless-generator in
// flatcar/bootengine, and live-generator in coreos/fedora-coreos-config.
const MemoryNote = "a node that runs from memory has half of its RAM for all its files, container images included"

// Installs reports whether the target is written to a disk.
func (t *Target) Installs() bool { return t.InstallDisk != "" }

// Files names a target's operating system by paths in a mirror.
type Files struct {
	Kernel  string
	Initrd  string
	Rootfs  string   // empty if the initrd holds the whole system
	Install []string // what the installer downloads
}

// All lists every file.
func (f Files) All() []string {
	all := append([]string{f.Kernel, f.Initrd, f.Rootfs}, f.Install...)
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

// Installer tells an installer whom to talk to. A target that runs from
// memory has no use for it.
type Installer struct {
	Mirror    URL
	DoneURL   string // optional
	FailedURL string // optional
	CA        []byte // optional: PEM certificates that vouch for these addresses
}

// A Source says where a booting machine finds its files.
type Source struct {
	Mirror URL
	// Config is the address of the Ignition config or, with ConfigInInitrd,
	// of an initrd that holds it.
	Config         string
	ConfigInInitrd bool
}

// A Boot is all that a boot loader needs to know.
type Boot struct {
	Title   string
	Kernel  string
	Initrds []string
	// Arguments leaves out initrd=, whose meaning depends on the loader.
	Arguments []string
}

// Boot returns the target's files and kernel line.
func (t *Target) Boot(from Source) Boot {
	b := Boot{
		Title:     t.Name + ", running from memory",
		Kernel:    from.Mirror.Join(t.Files.Kernel),
		Initrds:   []string{from.Mirror.Join(t.Files.Initrd)},
		Arguments: slices.Clone(firstBoot[t.OS]),
	}
	if t.Installs() {
		b.Title = t.Name + ", installing to disk"
	}
	if t.Files.Rootfs != "" {
		b.Arguments = append(b.Arguments, "coreos.live.rootfs_url="+from.Mirror.Join(t.Files.Rootfs))
	}
	if from.ConfigInInitrd {
		b.Initrds = append(b.Initrds, from.Config)
	} else {
		b.Arguments = append(b.Arguments, "ignition.config.url="+from.Config)
	}
	// The user's arguments come last: a "--" among them hands the rest to init.
	b.Arguments = append(b.Arguments, t.Arguments...)
	return b
}

// firstBoot holds the arguments without which a system boots cleanly and
// never runs Ignition. Sources: "Booting with iPXE" in Flatcar's manual and
// "Booting the live image" in that of Fedora CoreOS.
var firstBoot = map[string][]string{
	"flatcar": {"flatcar.first_boot=1"},
	"fcos":    {"ignition.firstboot", "ignition.platform.id=metal"},
}

// maxKernelLine is COMMAND_LINE_SIZE on amd64 and arm64, less the final zero.
// The kernel drops the rest without a word.
const maxKernelLine = 2047

// Check refuses a kernel line that the kernel would cut short.
func (b Boot) Check() error {
	// PXELINUX makes the longest line: it adds the kernel's and the initrds' addresses.
	length := len("BOOT_IMAGE="+b.Kernel+" ") + len(b.pxelinuxArguments())
	if length > maxKernelLine {
		return fmt.Errorf("the kernel line has %d characters and the kernel reads %d; "+
			"use fewer kernel arguments or a shorter URL", length, maxKernelLine)
	}
	return nil
}

// IPXEArguments returns the whole kernel line for iPXE. Under UEFI the kernel
// asks iPXE for each initrd by its file name, and panics without them.
func (b Boot) IPXEArguments() []string {
	var args []string
	for _, initrd := range b.Initrds {
		args = append(args, "initrd="+path.Base(initrd))
	}
	return append(args, b.Arguments...)
}
