package disks

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	datadisks "github.com/parbake/parbake/pkg/compile/internal/disks"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// dataDisk is an item of the cluster file's key disks.
type dataDisk struct {
	datadisks.Disk
	key string
}

// checkDataDisks holds them against the system, each other and the snippets.
func (s *storage) checkDataDisks() {
	all := datadisks.Of(s.Plan)
	for i, disk := range all {
		d := dataDisk{Disk: disk, key: fmt.Sprintf("disks.%d.", i)}
		found := len(s.Problems)
		s.checkDataDevice(d, all[:i])
		s.checkDataMountPoint(d, all[:i])
		if len(s.Problems) == found {
			s.checkDeviceIsFree(d)
			s.checkMountPointIsFree(d)
		}
		if d.Wipe && s.inMemory() {
			s.Report(rule.DiskWipedAtEachBoot, s.AtSetting(d.key+"wipe"),
				"a node that runs from memory is imaged anew at each boot, so each boot would erase %s; "+
					"remove wipe, or install the node to a disk", d.Device)
		}
	}
}

// refuse reports a contradiction in the config, which needs no rule.
func (s *storage) refuse(at merged.Place, format string, args ...any) {
	s.Problems.Errorf(at.Position, at.Key, format, args...)
}

// overlap reports whether two devices are the same, or one is a partition of the other.
func overlap(a, b string) bool { return a == b || isPartitionOf(a, b) || isPartitionOf(b, a) }

func isPartitionOf(device, disk string) bool {
	whole, number := splitPartition(device)
	return number != 0 && whole == disk
}

// isOnBootDisk also knows the partitions that snippets add to that disk.
func (s *storage) isOnBootDisk(device string) bool {
	for _, disk := range s.Storage.Disks {
		if s.isBootDisk(disk.Device) && hasPartition(disk, device) {
			return true
		}
	}
	isOn := func(disk string) bool { return overlap(device, disk) }
	return slices.ContainsFunc(s.bootDisks, isOn) || s.systemPartition(device) != nil
}

// longestUnitName leaves room for the ".d" of a folder of drop-ins, in the 255 bytes of a file's name.
const longestUnitName = 253

func (s *storage) checkDataDevice(d dataDisk, earlier []datadisks.Disk) {
	twin := slices.IndexFunc(earlier, func(other datadisks.Disk) bool { return overlap(d.Device, other.Device) })
	switch at := s.AtSetting(d.key + "device"); {
	case s.isOnBootDisk(d.Device):
		s.Report(rule.BootDiskErased, at, "%s is, or is on, the disk that %s is installed to, which a re-image "+
			"overwrites; name another disk, or add a partition with a Butane file", d.Device, s.OS.Title)
	case twin >= 0 && earlier[twin].Device == d.Device:
		s.refuse(at, "%s is already the disk of %s; name each disk once", d.Device, earlier[twin].Mount)
	case twin >= 0:
		s.refuse(at, "%s overlaps %s, the disk of %s; name either a whole disk or its partitions",
			d.Device, earlier[twin].Device, earlier[twin].Mount)
	case len(d.DeviceUnit()) > longestUnitName:
		s.refuse(at, "%s is too long for the name of a systemd unit; use a shorter name of this disk", d.Device)
	}
}

func (s *storage) checkDataMountPoint(d dataDisk, earlier []datadisks.Disk) {
	twin := slices.IndexFunc(earlier, func(other datadisks.Disk) bool { return other.Mount == d.Mount })
	const elsewhere = "choose a folder such as /var/lib/storage"
	switch at, needed := s.AtSetting(d.key+"mount"), s.neededIn(d.Mount); {
	case needed != "":
		s.Report(rule.MountPointHidesSystem, at,
			"a disk at %s would hide files in %s, which the node needs even while the disk is missing; %s",
			d.Mount, needed, elsewhere)
	case platform.VanishingTree(d.Mount) != "":
		s.Report(rule.MountPointHidesSystem, at, "%s belongs to the file system that the boot mounts at %s; %s",
			d.Mount, platform.VanishingTree(d.Mount), elsewhere)
	case s.OS.ReadOnlyTree(d.Mount) != "":
		s.Report(rule.MountPointReadOnly, at, "%s", readOnly(s.OS, d.Mount, "the disk would not be mounted"))
	case twin >= 0:
		s.refuse(at, "%s is mounted at %s too, and one would hide the other; choose another folder",
			earlier[twin].Device, d.Mount)
	case len(d.Service()) > longestUnitName:
		s.refuse(at, "%s is too long for the name of a systemd unit; choose a shorter path", d.Mount)
	}
}

// neededIn returns a folder of the boot, of SSH or of parbake that a mount would cover in whole or in part, or "".
func (s *storage) neededIn(mount string) string {
	for _, folder := range []string{
		"/etc", "/boot", "/oem", "/var/lib/systemd", "/var/lib/parbake", "/home/core/.ssh", s.OS.BinDir, plan.CNIDir,
	} {
		folder = s.OS.RealDirectory(folder)
		if platform.InTree(folder, mount) || platform.InTree(mount, folder) {
			return folder
		}
	}
	// Each service with PrivateTmp waits for /var/tmp. A folder below these is free.
	if mount == "/usr" || mount == "/var/tmp" {
		return mount
	}
	return ""
}
