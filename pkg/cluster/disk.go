package cluster

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
)

// Disk is a data disk.
type Disk struct {
	// Device is the disk or a partition of it, by a name that does not change, such as one in `/dev/disk/by-path`.
	Device string `yaml:"device"`
	// Mount is the folder at which it is mounted.
	Mount string `yaml:"mount"`
	// Format is the file system that an empty disk gets, and that a kept one must have. Default: ext4.
	Format DiskFormat `yaml:"format"`
	// Options lists mount options, such as `noatime`.
	Options []string `yaml:"options"`
	// Wipe has each re-image erase the disk, whatever it holds. A reboot does not. Default: false.
	Wipe bool `yaml:"wipe"`
}

// DiskFormat is the file system of a data disk.
type DiskFormat string

// The file systems.
const (
	Ext4 DiskFormat = "ext4"
	XFS  DiskFormat = "xfs"
)

// Values lists the valid values.
func (DiskFormat) Values() []string { return names(Ext4, XFS) }

func (n *Node) completeDisks() {
	for i := range n.Disks {
		disk := &n.Disks[i]
		if disk.Device != "" {
			disk.Device = path.Clean(disk.Device)
		}
		if disk.Mount != "" {
			disk.Mount = path.Clean(disk.Mount)
		}
		if disk.Format == "" {
			disk.Format = Ext4
		}
	}
}

// checkDisks looks at each disk alone. The compiler holds them against each other, the system and the snippets.
func (l *loader) checkDisks(n *Node) {
	for i, disk := range n.Disks {
		key := item("disks", i)
		l.checkDiskDevice(n, key+".device", disk)
		switch {
		case disk.Mount == "":
			l.errorf(n.doc, key+".mount", "this disk has no mount point; add one, like \"mount: /var/lib/storage\"")
		case disk.Mount != "/" && !pathPattern.MatchString(disk.Mount):
			l.errorf(n.doc, key+".mount",
				"%q is not a mount point; write an absolute path with no spaces, like /var/lib/storage", disk.Mount)
		}
		for j, option := range disk.Options {
			l.checkMountOption(n, item(key+".options", j), option)
		}
	}
}

func (l *loader) checkDiskDevice(n *Node, key string, disk Disk) {
	const remedy = "use its name in /dev/disk/by-path or /dev/disk/by-id"
	switch folder := path.Dir(disk.Device); {
	case disk.Device == "":
		l.errorf(n.doc, key, "this disk has no device; add one, like \"device: /dev/disk/by-path/NAME\"")
	case !isDevice(disk.Device):
		l.errorf(n.doc, key, "%q is not a device; write it like /dev/disk/by-path/NAME", disk.Device)
	case disk.Wipe && (folder == "/dev/disk/by-label" || folder == "/dev/disk/by-uuid"):
		l.errorf(n.doc, key, "%s names a file system, so the disk would lose that name when it is wiped; %s",
			disk.Device, remedy)
	case folder == "/dev" || folder == "/dev/disk/by-diskseq":
		l.advisef(rule.DiskNameUnstable, n.doc, key,
			"the kernel numbers disks as it finds them, so %s may be another disk at the next boot; %s",
			disk.Device, remedy)
	}
}

// mountOptionPattern takes one option, or several with commas. Only a value may be quoted, as SELinux's contexts are.
var mountOptionPattern = regexp.MustCompile(`^[\w.-]+(=([\w.:/@+-]+|"[\w.:,/@+-]+"))?(,|$)`)

// unfitMountOptions would leave the node without a disk that it can write to.
var unfitMountOptions = []string{"ro", "noauto", "bind", "rbind", "move", "remount", "loop"}

func (l *loader) checkMountOption(n *Node, key, text string) {
	for rest := text; ; {
		option := mountOptionPattern.FindString(rest)
		rest = rest[len(option):]
		option = strings.TrimSuffix(option, ",")
		switch {
		case option == "":
			l.errorf(n.doc, key, "%q is not a mount option; write a list like [noatime, commit=30]", text)
			return
		case slices.Contains(unfitMountOptions, option) || strings.HasPrefix(option, "x-systemd."):
			l.errorf(n.doc, key, "parbake mounts a data disk for writing at each boot, with units of its own, "+
				"so it cannot take %s; remove it, or mount this disk with a Butane file", option)
			return
		case rest == "":
			return
		}
	}
}
