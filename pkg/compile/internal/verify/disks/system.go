package disks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// checkSystemIsKept finds what destroys the installed system, or makes a second of one of its parts.
func (s *storage) checkSystemIsKept() {
	if s.inMemory() {
		return
	}
	found := len(s.Problems)
	for _, disk := range s.Storage.Disks {
		s.checkTableIsKept(disk)
	}
	for _, u := range s.uses {
		s.checkWholeDisk(u)
	}
	if len(s.Problems) > found {
		return // the partitions are gone with their disk
	}
	for _, u := range s.uses {
		if p := s.systemPartition(u.device); p != nil && u.wipes {
			s.checkErased(u, p)
		} else if p != nil {
			s.checkMatches(u, p)
		}
	}
	if len(s.Problems) == found {
		s.checkFilesystemLabels()
	}
}

func (s *storage) checkTableIsKept(disk types.Disk) {
	if !s.isBootDisk(disk.Device) || !util.IsTrue(disk.WipeTable) || s.movesSystem() {
		return
	}
	// A new table with the partitions in their old places keeps their contents.
	listsRoot := slices.ContainsFunc(disk.Partitions, func(p types.Partition) bool {
		return value(p.Label) == s.system.Root().Label
	})
	s.Report(rule.BootDiskErased.WarningIf(listsRoot || s.mayMoveSystem()), s.At("wipe_table", "disk:"+disk.Device),
		"%s is installed to %s, and would not boot once its partition table is wiped; "+
			"name another disk, or remove wipe_table and add partitions behind the root", s.OS.Title, disk.Device)
}

func (s *storage) checkWholeDisk(u use) {
	if s.isBootDisk(u.device) && u.writes() && !s.movesSystem() {
		s.Report(rule.BootDiskErased.WarningIf(s.mayMoveSystem()), s.At(u.key, u.entry),
			"%s is installed to %s, and would not boot with %s on that whole disk; name another disk, or a partition",
			s.OS.Title, u.device, u.what)
	}
}

// writes reports whether the use changes a device that holds no file system.
func (u use) writes() bool {
	if u.filesystem == nil {
		return true
	}
	format := value(u.filesystem.Format)
	return format != "" && (format != "none" || u.wipes)
}

// movesSystem reports whether the first boot copies the whole system, as it does for boot_device.mirror.
func (s *storage) movesSystem() bool {
	return !slices.ContainsFunc(s.system.Partitions, func(p platform.Partition) bool {
		return p.Vital && s.successor(&p) == nil
	})
}

func (s *storage) mayMoveSystem() bool { return s.system.SystemOnRoot && s.MergesAtBoot() }

// isReplaceable reports whether the system can do with a new file system in the partition's place.
func (s *storage) isReplaceable(p *platform.Partition) bool {
	return s.system.SystemOnRoot || p.Number == s.system.Root().Number
}

// successor returns the new file system that takes the place of the system's own, or nil.
func (s *storage) successor(p *platform.Partition) *types.Filesystem {
	if !s.isReplaceable(p) {
		return nil
	}
	for i, fs := range s.Storage.Filesystems {
		isNew := util.IsTrue(fs.WipeFilesystem) || !s.system.SystemOnRoot && !s.mayBe(fs.Device, p)
		if isNew && labelOf(fs) == p.Label && (fs.Label != nil || !s.system.SystemOnRoot) {
			return &s.Storage.Filesystems[i]
		}
	}
	return nil
}

func (s *storage) checkErased(u use, p *platform.Partition) {
	if p.Vital && u.writes() && s.successor(p) == nil {
		s.Report(rule.SystemPartitionErased.WarningIf(s.mayReplace(p)), s.At(u.key, u.entry),
			"this erases %s, without which %s does not boot; %s", u.device, s.OS.Title, s.remedyForLoss(p))
	}
}

// mayReplace reports whether something that the checks do not follow may take a partition's place.
func (s *storage) mayReplace(p *platform.Partition) bool {
	arguments := s.Config.Config.KernelArguments.ShouldExist
	namesRoot := slices.ContainsFunc(arguments, func(argument types.KernelArgument) bool {
		return strings.HasPrefix(string(argument), "root=")
	})
	return s.MergesAtBoot() || namesRoot && p == s.system.Root()
}

func (s *storage) remedyForLoss(p *platform.Partition) string {
	if !s.isReplaceable(p) {
		return "use another partition"
	}
	return fmt.Sprintf("give the file system that takes its place label: %s and wipe_filesystem: true", p.Label)
}
