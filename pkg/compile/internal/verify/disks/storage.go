package disks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// storage is a node's disks, arrays, volumes and file systems, beside the disk that its system comes on.
type storage struct {
	*merged.Config
	system *platform.Disk
	// bootDisks are the known names of the disk that holds the system. A system in memory has none.
	bootDisks []string
	uses      []use
	// newLabels are those of the partitions that the config makes.
	newLabels map[string]bool
}

// A use is a device that the config puts something on.
type use struct {
	device string
	// entry and key lead to where the device is named.
	entry, key string
	// what is put on it, and wipeKey what allows that to replace a file system. RAID needs no leave.
	what, wipeKey string
	wipes         bool
	// filesystem is nil for RAID and LUKS.
	filesystem *types.Filesystem
}

func newStorage(c *merged.Config) *storage {
	s := &storage{Config: c, system: c.OS.Disk(), uses: usesOf(c.Storage), newLabels: map[string]bool{}}
	if !s.inMemory() {
		s.bootDisks = []string{c.Node.InstallDisk, s.system.Link}
		for _, disk := range c.Storage.Disks {
			if root := s.rootOn(disk); root != nil && util.IsTrue(root.Resize) && !util.IsTrue(disk.WipeTable) {
				s.bootDisks = append(s.bootDisks, disk.Device)
			}
		}
		s.bootDisks = slices.DeleteFunc(s.bootDisks, func(name string) bool { return name == "" })
	}
	for _, disk := range c.Storage.Disks {
		for _, p := range disk.Partitions {
			if p.Label != nil && s.shipped(disk, p) == nil {
				s.newLabels[*p.Label] = true
			}
		}
	}
	return s
}

func usesOf(config types.Storage) (uses []use) {
	for _, array := range config.Raid {
		for i, device := range array.Devices {
			uses = append(uses, use{
				device: string(device), entry: "raid:" + array.Name, key: fmt.Sprintf("devices.%d", i),
				what: "RAID", wipes: true,
			})
		}
	}
	for _, volume := range config.Luks {
		uses = append(uses, use{
			device: value(volume.Device), entry: "luks:" + volume.Name, key: "device",
			what: "LUKS", wipeKey: "wipe_volume", wipes: util.IsTrue(volume.WipeVolume),
		})
	}
	for i, fs := range config.Filesystems {
		uses = append(uses, use{
			device: fs.Device, entry: "fs:" + fs.Device, key: "device",
			what: "a file system", wipeKey: "wipe_filesystem", wipes: util.IsTrue(fs.WipeFilesystem),
			filesystem: &config.Filesystems[i],
		})
	}
	return uses
}

func (s *storage) inMemory() bool { return s.BootLine != nil }

func (s *storage) isBootDisk(device string) bool { return slices.Contains(s.bootDisks, device) }

// keepsSystem reports whether Ignition finds the system's partitions on the disk.
func (s *storage) keepsSystem(disk types.Disk) bool {
	return s.isBootDisk(disk.Device) && !util.IsTrue(disk.WipeTable)
}

// shipped returns the system's partition that an entry is about, or nil for a new one.
func (s *storage) shipped(disk types.Disk, p types.Partition) *platform.Partition {
	if !s.keepsSystem(disk) {
		return nil
	}
	return s.system.Numbered(p.Number)
}

// rootOn returns the disk's entry that has the root's number, and no other label.
func (s *storage) rootOn(disk types.Disk) *types.Partition {
	root := s.system.Root()
	for i, p := range disk.Partitions {
		if p.Number == root.Number && (p.Label == nil || *p.Label == root.Label) {
			return &disk.Partitions[i]
		}
	}
	return nil
}

// atPartition returns a key of a partition, in the last snippet that sets it.
func (s *storage) atPartition(disk types.Disk, p types.Partition, key string) merged.Place {
	var nearest merged.Place
	for _, snippet := range slices.Backward(s.Snippets) {
		at, listed, exact := snippet.AtPartition(disk.Device, p, key)
		if exact {
			return at
		}
		if listed {
			nearest = cmp.Or(nearest, at)
		}
	}
	return cmp.Or(nearest, s.At("", "disk:"+disk.Device))
}

// nameOf returns a partition as messages call it.
func nameOf(p types.Partition) string {
	if util.NotEmpty(p.Label) {
		return fmt.Sprintf("partition %q", *p.Label)
	}
	return fmt.Sprintf("partition %d", p.Number)
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
