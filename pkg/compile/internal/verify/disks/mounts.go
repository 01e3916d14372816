package disks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// mountPoint returns where Ignition mounts a file system, or "".
func mountPoint(fs types.Filesystem) string {
	if slices.Contains([]string{"", "swap", "none"}, value(fs.Format)) {
		return ""
	}
	return value(fs.Path)
}

func (s *storage) checkFilesystemPaths() {
	devices := map[string]string{}
	for _, fs := range s.Storage.Filesystems {
		path := mountPoint(fs)
		if other, taken := devices[path]; taken {
			s.Report(rule.MountPointTwice, s.At("path", "fs:"+fs.Device),
				"%s is mounted at %s too, and one would hide the other; "+
					"choose another path, or join them with storage.raid",
				other, path)
		} else if path != "" {
			devices[path] = fs.Device
		}
	}
	for _, fs := range s.Storage.Filesystems {
		path := mountPoint(fs)
		if devices[path] != fs.Device {
			continue
		}
		found := len(s.Problems)
		if !isBelowAny(path, devices) {
			s.checkMountPoint(fs.Device, path)
		}
		if len(s.Problems) == found {
			s.checkStaysMounted(fs.Device, path)
		}
	}
}

// isBelowAny reports whether a mount point lies on another new file system, where the system has no say.
func isBelowAny(path string, mounted map[string]string) bool {
	for parent := range platform.Parents(path) {
		if mounted[parent] != "" {
			return true
		}
	}
	return false
}

func (s *storage) checkMountPoint(device, path string) {
	const stops = "Ignition would stop"
	name := "fs:" + device
	link, tree := linkIn(s.OS, path), s.OS.ReadOnlyTree(path)
	switch {
	case path == "/" || path == "/usr" || path == "/etc":
		remedy := "choose a path below /var"
		if path == "/" {
			remedy = "remove path and with_mount_unit, since the root is found by its label"
		}
		s.Report(rule.MountPointHidesSystem.WarningIf(path != "/usr"), s.At("path", name),
			"Ignition would mount %s over the %s of the system that it is setting up; %s", device, path, remedy)
	case link != "":
		// The links below the top may not be there yet when Ignition mounts.
		isLate := strings.Count(link, "/") > 1 && link != "/usr/local"
		s.Report(rule.MountPointThroughLink.WarningIf(isLate), s.At("path", name), "%s", throughLink(s.OS, path, stops))
	case tree != "" && path != "/boot" && path != "/tmp":
		// Below a tree such as /usr, the folder may exist.
		mayExist := tree != "/" || platform.VanishingTree(path) != ""
		s.Report(rule.MountPointReadOnly.WarningIf(mayExist), s.At("path", name), "%s", readOnly(s.OS, path, stops))
	}
}

func (s *storage) checkStaysMounted(device, path string) {
	// The system mounts its own partitions, and a path in /run or /tmp is meant for Ignition alone.
	if s.MergesAtBoot() || s.systemPartition(device) != nil || platform.VanishingTree(path) != "" {
		return
	}
	if path == "/boot" || path == "/oem" || path == "/boot/efi" {
		return
	}
	fstab, _ := s.Text("/etc/fstab")
	hasUnit := s.FromSnippet(entry.UnitDir + unit.UnitNamePathEscape(path) + ".mount")
	if hasUnit || slices.Contains(strings.Fields(fstab), path) {
		return
	}
	if !s.isMentioned(device) {
		s.Report(rule.FilesystemNotMounted, s.At("path", "fs:"+device),
			"%s is mounted at %s only while Ignition runs, and the node would then use the folder beneath, "+
				"without the files; add with_mount_unit: true", device, path)
	}
}

// isMentioned reports whether a unit or a file of a snippet names the device, and so may mount it in its own way.
func (s *storage) isMentioned(device string) bool {
	for _, snippet := range s.Snippets {
		for _, e := range snippet.Entries {
			if slices.ContainsFunc(e.Texts, func(t *entry.Text) bool { return strings.Contains(t.Contents, device) }) {
				return true
			}
		}
	}
	return false
}

// linkIn returns the system's link that a path is, or leads through, or "".
func linkIn(system *platform.Facts, path string) string {
	for link := range platform.Parents(path + "/") {
		if system.Aliases[link] != "" {
			return link
		}
	}
	return ""
}

func throughLink(system *platform.Facts, path, effect string) string {
	link := linkIn(system, path)
	target := system.Aliases[link]
	instead := target + path[len(link):]
	if system.ReadOnlyTree(instead) != "" && link != "/var/run" {
		instead = "a path below /var"
	}
	return fmt.Sprintf("%s is a link to %s on %s, so %s at the mount point %s; write %s",
		link, target, system.Title, effect, path, instead)
}

func readOnly(system *platform.Facts, path, effect string) string {
	return fmt.Sprintf("%s is read-only on %s, so the folder %s cannot be made and %s; write a path such as /var%s",
		system.ReadOnlyTree(path), system.Title, path, effect, strings.TrimPrefix(path, "/usr"))
}
