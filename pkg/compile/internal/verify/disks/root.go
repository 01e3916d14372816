package disks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// rootInPlace returns the root's entry, which may be empty, if the root partition stays where the image has it.
func (s *storage) rootInPlace(disk types.Disk) (root types.Partition, ok bool) {
	for _, p := range disk.Partitions {
		own := s.shipped(disk, p)
		if own == s.system.Root() {
			root = p
		}
		moves := util.IsTrue(p.WipePartitionEntry) && (own != s.system.Root() || value(p.StartMiB) != 0)
		if own != nil && (moves || util.IsFalse(p.ShouldExist)) {
			return root, false
		}
	}
	return root, s.keepsSystem(disk)
}

// added returns the new partitions of a disk, in the order in which Ignition makes them.
func (s *storage) added(disk types.Disk) []types.Partition {
	return slices.DeleteFunc(s.inOrder(disk), func(p types.Partition) bool { return s.shipped(disk, p) != nil })
}

// rootLeaves reports whether the root's file system moves to another partition.
func (s *storage) rootLeaves() bool {
	root := s.system.Root()
	fs := s.successor(root)
	if fs == nil {
		return false
	}
	device := fs.Device
	for _, volume := range s.Storage.Luks {
		if device == volumes+volume.Name {
			device = value(volume.Device)
		}
	}
	return !s.mayBe(device, root)
}

func (s *storage) checkRootIsResized(disk types.Disk) {
	root, ok := s.rootInPlace(disk)
	if !ok || root.SizeMiB == nil || util.IsTrue(root.Resize) || util.IsTrue(root.WipePartitionEntry) {
		return
	}
	// No image for bare metal has a larger root, so a size below this may be the image's own.
	const largestShipped = 8191
	s.Report(rule.RootResizeMissing.WarningIf(*root.SizeMiB <= largestShipped || s.MergesAtBoot()),
		s.atPartition(disk, root, "size_mib"),
		"the root partition comes with another size, so Ignition would stop; add resize: true")
}

func (s *storage) checkOverlaps(disk types.Disk) {
	root, ok := s.rootInPlace(disk)
	if !ok {
		return
	}
	endOf := func(l platform.Layout) int { return l.RootStartMiB + cmp.Or(value(root.SizeMiB), l.RootMiB) }
	byEnd := func(a, b platform.Layout) int { return cmp.Compare(endOf(a), endOf(b)) }
	least, most := slices.MinFunc(s.system.Layouts, byEnd), slices.MaxFunc(s.system.Layouts, byEnd)
	for _, p := range s.added(disk) {
		start := value(p.StartMiB)
		if start == 0 || start >= endOf(most) {
			continue
		}
		s.Report(rule.PartitionOverlapsSystem.WarningIf(start >= endOf(least) || s.MergesAtBoot()),
			s.atPartition(disk, p, "start_mib"),
			"%s takes at least the first %d MiB of %s, so Ignition could not start %s at %d, and would stop; "+
				"give the root a size_mib and leave out start_mib, or start later",
			strings.TrimSpace(s.OS.Title+" "+most.Releases), endOf(most), disk.Device, nameOf(p), start)
	}
}

func (s *storage) checkRootSize(disk types.Disk) {
	if s.system.MinRootMiB == 0 {
		s.checkRootIsWhole(disk)
		return
	}
	const remedy = "%s needs %d for its updates; %s"
	for _, p := range disk.Partitions {
		if size := value(p.SizeMiB); size != 0 && size < s.system.MinRootMiB && s.holdsRoot(disk, p) {
			s.Report(rule.RootTooSmall, s.atPartition(disk, p, "size_mib"), "the root would have %d MiB, and "+remedy,
				size, s.OS.Title, s.system.MinRootMiB, "give it at least that, and more for container images")
		}
	}
	root, ok := s.rootInPlace(disk)
	if !ok || value(root.SizeMiB) != 0 || s.rootLeaves() {
		return
	}
	for _, p := range s.added(disk) {
		room := value(p.StartMiB) - s.system.Layouts[0].RootStartMiB
		if value(p.StartMiB) != 0 && room < s.system.MinRootMiB {
			s.Report(rule.RootTooSmall, s.atPartition(disk, p, "start_mib"), "this leaves the root %d MiB, and "+remedy,
				room, s.OS.Title, s.system.MinRootMiB, "start the partition later")
			return
		}
	}
}

// holdsRoot reports whether a partition is the root, or one of the copies that boot_device.mirror makes.
func (s *storage) holdsRoot(disk types.Disk, p types.Partition) bool {
	root := s.system.Root()
	if s.shipped(disk, p) == root {
		return !s.rootLeaves()
	}
	device := byPartLabel + value(p.Label)
	if fs := s.successor(root); fs != nil && fs.Device == device {
		return true
	}
	return slices.ContainsFunc(s.Storage.Raid, func(array types.Raid) bool {
		return array.Name == "md-root" && slices.Contains(array.Devices, types.Device(device))
	})
}

// checkRootIsWhole finds a partition that is cut shorter than the file system that it keeps.
func (s *storage) checkRootIsWhole(disk types.Disk) {
	root, ok := s.rootInPlace(disk)
	size := value(root.SizeMiB)
	if !ok || size == 0 || s.successor(s.system.Root()) != nil {
		return
	}
	for _, layout := range s.system.Layouts {
		if size < layout.RootMiB {
			s.Report(rule.RootTooSmall, s.atPartition(disk, root, "size_mib"),
				"%s %s has a root file system of %d MiB, which cannot be mounted from %d; make the partition larger",
				s.OS.Title, layout.Releases, layout.RootMiB, size)
			return
		}
	}
}

func (s *storage) checkRootCanGrow(disk types.Disk) {
	root, ok := s.rootInPlace(disk)
	if !ok || s.rootLeaves() {
		return
	}
	own, added := s.system.Root(), s.added(disk)
	isFollowed := len(added) > 0 && value(added[0].StartMiB) == 0
	leavesNoGap := root.SizeMiB != nil && (isFollowed || *root.SizeMiB == 0)
	switch {
	case root.SizeMiB == nil && isFollowed:
		remedy := "give it a start_mib, up to which the root then grows"
		if s.system.GrowsResizedRoot {
			remedy = fmt.Sprintf("list {number: %d, label: %s, size_mib: 20480, resize: true} too",
				own.Number, own.Label)
		}
		s.Report(rule.RootCannotGrow, s.atPartition(disk, added[0], ""),
			"%s would start directly behind the root, which then keeps the few GiB of the image and soon fills up; %s",
			nameOf(added[0]), remedy)
	case leavesNoGap && !s.system.GrowsResizedRoot && s.successor(own) == nil:
		s.Report(rule.RootCannotGrow, s.atPartition(disk, root, "size_mib"),
			"%s does not grow a file system into a partition that Ignition has resized, so the root "+
				"keeps the few GiB of the image; add a file system on %s with label: %s and wipe_filesystem: true",
			s.OS.Title, byPartLabel+own.Label, own.Label)
	}
}
