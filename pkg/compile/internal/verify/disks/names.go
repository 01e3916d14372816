package disks

import (
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
)

// The folders in which udev names what a config makes.
const (
	byPartLabel = "/dev/disk/by-partlabel/"
	byLabel     = "/dev/disk/by-label/"
	arrays      = "/dev/md/"
	volumes     = "/dev/mapper/"
)

// systemPartition returns the one that a device certainly is, or nil.
func (s *storage) systemPartition(device string) *platform.Partition {
	if s.inMemory() {
		return nil
	}
	if label, ok := strings.CutPrefix(device, byPartLabel); ok && !s.newLabels[label] {
		return s.system.Labelled(label)
	}
	if label, ok := strings.CutPrefix(device, byLabel); ok {
		return s.system.Labelled(label)
	}
	if disk, number := splitPartition(device); s.isBootDisk(disk) {
		return s.system.Numbered(number)
	}
	return nil
}

// mayBe is like systemPartition, but gives the benefit of the doubt, since a disk has many names.
func (s *storage) mayBe(device string, p *platform.Partition) bool {
	_, number := splitPartition(device)
	isOpaque := strings.Contains(device, "uuid/")
	return number == p.Number || isOpaque || device == byPartLabel+p.Label || device == byLabel+p.Label
}

// splitPartition takes apart /dev/sda4, /dev/nvme0n1p4 and /dev/disk/by-id/NAME-part4. Any other device gives 0.
func splitPartition(device string) (disk string, number int) {
	disk = strings.TrimRight(device, digits)
	number, _ = strconv.Atoi(device[len(disk):])
	if whole, ok := strings.CutSuffix(disk, "-part"); ok {
		return whole, number
	}
	if strings.Count(disk, "/") != 2 {
		return device, 0
	}
	if whole, ok := strings.CutSuffix(disk, "p"); ok && strings.TrimRight(whole, digits) != whole {
		return whole, number
	}
	return disk, number
}

const digits = "0123456789"
