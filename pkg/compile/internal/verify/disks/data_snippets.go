package disks

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// hasPartition reports whether a device is, by its label, a partition that a snippet makes on the disk.
func hasPartition(disk types.Disk, device string) bool {
	return slices.ContainsFunc(disk.Partitions, func(p types.Partition) bool {
		return p.Label != nil && device == byPartLabel+*p.Label
	})
}

// checkDeviceIsFree lets a snippet make the partition, array or volume that a data disk is, and nothing on it.
func (s *storage) checkDeviceIsFree(d dataDisk) {
	const taken = "disks in the cluster file has %s for %s, so this file cannot put %s on %s; remove one of the two"
	for _, disk := range s.Storage.Disks {
		if disk.Device == d.Device {
			s.refuse(s.At("device", "disk:"+disk.Device), taken, d.Device, d.Mount, "partitions", disk.Device)
			return
		}
	}
	for _, u := range s.uses {
		if overlap(u.device, d.Device) {
			s.refuse(s.At(u.key, u.entry), taken, d.Device, d.Mount, u.what, u.device)
			return
		}
	}
}

// checkMountPointIsFree also refuses a mount below the disk that the boot waits for, since that waits for the disk.
func (s *storage) checkMountPointIsFree(d dataDisk) {
	const taken = "disks in the cluster file mounts %s at %s, so this file cannot mount %s; %s"
	const remedy = "list this device in disks too, or choose another path"
	for _, fs := range s.Storage.Filesystems {
		if point := mountPoint(fs); point != "" && platform.InTree(point, d.Mount) {
			s.refuse(s.At("path", "fs:"+fs.Device), taken, d.Device, d.Mount, point, remedy)
			return
		}
	}
	for _, m := range s.snippetMounts() {
		switch point := s.OS.RealDirectory(path.Clean(m.point)); {
		case point == d.Mount:
			s.refuse(s.AtLine(m.text, m.line), taken, d.Device, d.Mount, point, "remove one of the two")
		case platform.InTree(point, d.Mount) && m.holdsUpBoot():
			s.refuse(s.AtLine(m.text, m.line), taken, d.Device, d.Mount,
				point+" without nofail", "the boot would hang while that disk is missing, so add the option")
		}
	}
}

// A mount is what a mount unit or a line of /etc/fstab asks for.
type mount struct {
	point, options string
	text           *entry.Text
	line           int
}

func (m mount) holdsUpBoot() bool {
	options := strings.Split(m.options, ",")
	return !slices.Contains(options, "nofail") && !slices.Contains(options, "_netdev")
}

func (s *storage) snippetMounts() (mounts []mount) {
	for _, snippet := range s.Snippets {
		for _, e := range snippet.Entries {
			for _, text := range e.Texts {
				mounts = append(mounts, mountsIn(text)...)
			}
		}
	}
	return mounts
}

func mountsIn(text *entry.Text) (mounts []mount) {
	switch {
	case strings.HasSuffix(text.Path, ".mount"):
		return []mount{{
			point: lastValue(text, "Where"), options: lastValue(text, "Options"),
			text: text, line: lineOfSetting(text, "Where"),
		}}
	case text.Path == "/etc/fstab":
		for i, line := range strings.Split(text.Contents, "\n") {
			if fields := strings.Fields(line); len(fields) >= 4 && !strings.HasPrefix(fields[0], "#") {
				mounts = append(mounts, mount{point: fields[1], options: fields[3], text: text, line: i + 1})
			}
		}
	}
	return mounts
}
