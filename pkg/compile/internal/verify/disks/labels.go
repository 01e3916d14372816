package disks

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

func (s *storage) checkFilesystemLabels() {
	for _, fs := range s.Storage.Filesystems {
		p := s.system.Labelled(value(fs.Label))
		if p == nil || !p.FoundByLabel || s.mayBe(fs.Device, p) || s.mayBeGone(p) {
			continue
		}
		if s.system.SystemOnRoot && p == s.system.Root() && util.IsTrue(fs.WipeFilesystem) {
			continue // this is how the manual moves the root
		}
		r := rule.SystemLabelReused
		if s.mayBringOwnRoot(p) {
			r = r.AsNote()
		}
		s.Report(r, s.At("label", "fs:"+fs.Device),
			"an installed %s finds its own partition %d by the label %s, and would now find two; "+
				"choose another label, or wipe the old one", s.OS.Title, p.Number, p.Label)
	}
}

// mayBeGone reports whether the config may erase one of the system's partitions.
func (s *storage) mayBeGone(p *platform.Partition) bool {
	for _, disk := range s.Storage.Disks {
		mayHoldSystem := s.isBootDisk(disk.Device) || s.Node.InstallDisk == ""
		if replaces(disk, p) || mayHoldSystem && util.IsTrue(disk.WipeTable) {
			return true
		}
	}
	return slices.ContainsFunc(s.uses, func(u use) bool {
		return u.wipes && (s.mayBe(u.device, p) || s.isBootDisk(u.device))
	})
}

// replaces reports whether Ignition may remove the partition with that number, or make it anew.
func replaces(disk types.Disk, own *platform.Partition) bool {
	return slices.ContainsFunc(disk.Partitions, func(p types.Partition) bool {
		return p.Number == own.Number && util.IsTrue(p.WipePartitionEntry)
	})
}

// checkPartitionLabel finds an entry that is meant for one of the system's partitions, but lacks its number.
func (s *storage) checkPartitionLabel(disk types.Disk, p types.Partition) {
	own := s.system.Labelled(value(p.Label))
	if own == nil || own.Number == p.Number || s.inMemory() || util.IsTrue(disk.WipeTable) || replaces(disk, own) {
		return
	}
	if s.isBootDisk(disk.Device) || util.IsTrue(p.Resize) {
		s.Report(rule.SystemLabelReused, s.atPartition(disk, p, "label"),
			"Ignition finds a partition only by its number, so this makes a second %s "+
				"and leaves the system's as it is; write number: %d, or choose another label", own.Label, own.Number)
	}
}

// labelOf returns the label that mkfs gives, which may also stand among its options.
func labelOf(fs types.Filesystem) string {
	if fs.Label != nil {
		return *fs.Label
	}
	for i, option := range fs.Options {
		if (option == "-L" || option == "--label") && i+1 < len(fs.Options) {
			return string(fs.Options[i+1])
		}
		for _, flag := range []string{"-L", "--label="} {
			if label, ok := strings.CutPrefix(string(option), flag); ok {
				return label
			}
		}
	}
	return ""
}
