package disks

import (
	"slices"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// checkMatches holds a use that may not wipe against what the partition has.
func (s *storage) checkMatches(u use, p *platform.Partition) {
	isMadeAnew := slices.ContainsFunc(s.Storage.Disks, func(disk types.Disk) bool {
		return s.isBootDisk(disk.Device) && (util.IsTrue(disk.WipeTable) || replaces(disk, p))
	})
	if p.Format == "" || isMadeAnew {
		return
	}
	key, wanted := u.key, u.what
	switch fs := u.filesystem; {
	case fs == nil:
	case util.NotEmpty(fs.Format) && *fs.Format != p.Format:
		key, wanted = "format", *fs.Format
	case util.NotEmpty(fs.Format) && fs.Label != nil && *fs.Label != p.Label:
		key, wanted = "label", "the label "+*fs.Label
	default:
		return
	}
	s.Report(rule.SystemPartitionNotWiped.WarningIf(s.MergesAtBoot() || s.mayBringOwnRoot(p)), s.At(key, u.entry),
		"%s comes with %s and the label %s, so Ignition would stop rather than give it %s; "+
			"add %s: true, and keep that label on its file system", u.device, p.Format, p.Label, wanted, u.wipeKey)
}

// mayBringOwnRoot reports whether the node may boot from the network, with a root that is not the image's.
func (s *storage) mayBringOwnRoot(p *platform.Partition) bool {
	return !s.system.SystemOnRoot && s.Node.InstallDisk == "" && p == s.system.Root()
}
