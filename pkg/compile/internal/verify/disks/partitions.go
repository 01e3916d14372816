package disks

import (
	"slices"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
)

// checkPartitions stops at the first check that finds a fault in a disk, since the later ones presume a sound table.
func (s *storage) checkPartitions() {
	checks := []func(types.Disk){
		s.checkEntries, s.checkRootIsResized, s.checkOverlaps, s.checkRoom,
		s.checkRootSize, s.checkRootCanGrow, s.checkNumbers,
	}
	for _, disk := range s.Storage.Disks {
		found := len(s.Problems)
		for _, check := range checks {
			if check(disk); len(s.Problems) > found {
				break
			}
		}
	}
}

func (s *storage) checkEntries(disk types.Disk) {
	for _, p := range disk.Partitions {
		s.checkPartitionLabel(disk, p)
		s.checkNumberIsFree(disk, p)
		s.checkRemoval(disk, p)
	}
}

func (s *storage) checkNumberIsFree(disk types.Disk, p types.Partition) {
	own := s.shipped(disk, p)
	if own == nil || util.IsTrue(p.WipePartitionEntry) {
		return
	}
	label := own.Label
	if own.ArmLabel != "" && s.Node.Arch == cluster.ARM64 {
		label = own.ArmLabel
	}
	r := rule.PartitionNumberTaken.WarningIf(s.MergesAtBoot())
	if util.IsFalse(p.ShouldExist) {
		s.Report(r, s.atPartition(disk, p, "should_exist"),
			"partition %d of %s is the system's %s, and Ignition would stop rather than remove it; "+
				"if you mean that, add wipe_partition_entry: true", p.Number, disk.Device, label)
	} else if p.Label != nil && *p.Label != label {
		s.Report(r, s.atPartition(disk, p, "number"),
			"partition %d of %s is the system's %s, so Ignition would stop at the label %q; "+
				"give a new partition a number from %d on",
			p.Number, disk.Device, label, *p.Label, s.system.Root().Number+1)
	}
}

func (s *storage) checkRemoval(disk types.Disk, p types.Partition) {
	own := s.shipped(disk, p)
	if own == nil || !own.Vital || !util.IsFalse(p.ShouldExist) || !util.IsTrue(p.WipePartitionEntry) {
		return
	}
	// Under another number, the partition may keep its place and its contents.
	if s.successor(own) == nil && !s.newLabels[own.Label] {
		s.Report(rule.SystemPartitionErased.WarningIf(s.mayReplace(own)), s.atPartition(disk, p, "should_exist"),
			"this removes %s, without which %s does not boot; %s", own.Label, s.OS.Title, s.remedyForLoss(own))
	}
}

// inOrder returns the partitions that Ignition makes or resizes, as it takes them: those with a number come first.
func (s *storage) inOrder(disk types.Disk) []types.Partition {
	var numbered, others []types.Partition
	for _, p := range disk.Partitions {
		switch {
		case util.IsFalse(p.ShouldExist), s.shipped(disk, p) != nil && p.SizeMiB == nil:
		case p.Number != 0:
			numbered = append(numbered, p)
		default:
			others = append(others, p)
		}
	}
	return slices.Concat(numbered, others)
}

func (s *storage) checkRoom(disk types.Disk) {
	partitions := s.inOrder(disk)
	for i := 0; i+1 < len(partitions); i++ {
		p, next := partitions[i], partitions[i+1]
		if value(p.StartMiB) > 1 {
			return // there may be room before it
		}
		if own := s.shipped(disk, p); value(p.SizeMiB) != 0 || own != nil && own != s.system.Root() {
			continue
		}
		s.reportNoRoom(disk, p, next)
		return
	}
}

func (s *storage) reportNoRoom(disk types.Disk, filler, next types.Partition) {
	remedy := "give the first a size_mib"
	if filler.Number != 0 && next.Number == 0 {
		remedy += " (those with a number are made first)"
	}
	// A disk that keeps its table may have gaps, or both partitions already.
	unsure := s.MergesAtBoot() || !util.IsTrue(disk.WipeTable) && !s.isBootDisk(disk.Device)
	effect := "Ignition would find no room for " + nameOf(next) + ", and stop"
	if value(next.SizeMiB) == 0 && value(next.StartMiB) == 0 {
		// sgdisk then takes the gap between the table and the first partition, if there is one.
		unsure, effect = true, nameOf(next)+" would get about 1 MiB, or Ignition would stop"
	}
	s.Report(rule.PartitionNoRoom.WarningIf(unsure), s.atPartition(disk, next, ""),
		"%s fills %s, so %s; %s", nameOf(filler), disk.Device, effect, remedy)
}

// checkNumbers leaves out the system's disk, which gets a new table with each install.
func (s *storage) checkNumbers(disk types.Disk) {
	if util.IsTrue(disk.WipeTable) || s.isBootDisk(disk.Device) || disk.Device == platform.BootDiskLink {
		return
	}
	if i := slices.IndexFunc(disk.Partitions, func(p types.Partition) bool { return p.Number == 0 }); i >= 0 {
		s.Report(rule.PartitionWithoutNumber, s.atPartition(disk, disk.Partitions[i], ""),
			"Ignition finds a partition only by its number, so it would add %s to %s again "+
				"each time that the node is provisioned; give it a number, or the disk wipe_table: true",
			nameOf(disk.Partitions[i]), disk.Device)
	}
}
