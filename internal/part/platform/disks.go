package platform

// Disk describes the disk that a system is installed to.
type Disk struct {
	// Link, if set, is a name that the disk has on every machine while Ignition runs.
	Link string
	// Partitions are in their order on the disk. The last is the root.
	Partitions []Partition
	// Layouts has an entry for each layout that a supported release has.
	Layouts []Layout
	// SystemOnRoot tells whether the root holds the system itself. The first boot then copies the root
	// and the boot file system into any file system that has the same label and wipe_filesystem.
	SystemOnRoot bool
	// MinRootMiB is the least that the vendor demands for the root, if it names a size.
	MinRootMiB int
	// GrowsResizedRoot tells whether the root's file system grows into a partition that Ignition has resized.
	GrowsResizedRoot bool
}

// Partition is one of the system's own.
type Partition struct {
	Number int
	// Label is its name in the table, and ArmLabel that on arm64, where it differs.
	Label, ArmLabel string
	// Format is that of its file system, if Ignition holds a config to it.
	Format string
	// FoundByLabel tells whether the system looks for the file system by its label, which is Label too.
	FoundByLabel bool
	// Vital tells whether every machine needs its contents to boot.
	Vital bool
}

// Layout is where an image has its root. RootMiB is 0 where that changes with each release.
type Layout struct {
	Releases              string
	RootStartMiB, RootMiB int
}

// BootDiskLink is Fedora CoreOS's name for the disk that it boots from. A live system has none.
// Source: fedora-coreos-config, 35coreos-ignition/80-coreos-boot-disk.rules and coreos-diskful-generator.
const BootDiskLink = "/dev/disk/by-id/coreos-boot-disk"

// Source: flatcar/scripts build_library/disk_layout.json. Its Ignition is patched to take OEM in any format.
// flatcar/init scripts/extend-filesystems grows a file system only if it could grow the partition itself.
var flatcarDisk = Disk{
	Partitions: []Partition{
		{Number: 1, Label: "EFI-SYSTEM", Format: "vfat", FoundByLabel: true, Vital: true},
		{Number: 2, Label: "BIOS-BOOT"},
		{Number: 3, Label: "USR-A", Vital: true},
		{Number: 4, Label: "USR-B"},
		{Number: 6, Label: "OEM", FoundByLabel: true},
		{Number: 7, Label: "OEM-CONFIG"},
		{Number: 9, Label: "ROOT", Format: "ext4", FoundByLabel: true, Vital: true},
	},
	Layouts: []Layout{
		{Releases: "since 4593", RootStartMiB: 6212, RootMiB: 1784},
		{Releases: "before 4593", RootStartMiB: 2372, RootMiB: 2162},
	},
}

// Sources: coreos-assembler src/osbuild-manifests, the manual's page on storage, and
// fedora-coreos-config, 40ignition-ostree/ignition-ostree-{transposefs,growfs}.sh and coreos-check-rootfs-size.
var fedoraCoreOSDisk = Disk{
	Link: BootDiskLink,
	Partitions: []Partition{
		{Number: 1, Label: "BIOS-BOOT", ArmLabel: "reserved"},
		{Number: 2, Label: "EFI-SYSTEM", Format: "vfat"},
		{Number: 3, Label: "boot", Format: "ext4", FoundByLabel: true, Vital: true},
		{Number: 4, Label: "root", Format: "xfs", FoundByLabel: true, Vital: true},
	},
	Layouts:          []Layout{{RootStartMiB: 513}},
	SystemOnRoot:     true,
	MinRootMiB:       8192,
	GrowsResizedRoot: true,
}

// Disk returns the facts of the system's disk.
func (f *Facts) Disk() *Disk {
	if f == &fedoraCoreOS {
		return &fedoraCoreOSDisk
	}
	return &flatcarDisk
}

// Root returns the root partition.
func (d *Disk) Root() *Partition { return &d.Partitions[len(d.Partitions)-1] }

// Numbered returns the partition with that number, or nil.
func (d *Disk) Numbered(number int) *Partition {
	for i, p := range d.Partitions {
		if p.Number == number {
			return &d.Partitions[i]
		}
	}
	return nil
}

// Labelled returns the partition with that label, or nil.
func (d *Disk) Labelled(label string) *Partition {
	for i, p := range d.Partitions {
		if p.Label == label {
			return &d.Partitions[i]
		}
	}
	return nil
}
