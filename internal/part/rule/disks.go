package rule

// Disks is one kind of rule.
var Disks = &Kind{
	Name:  "disks",
	Title: "Disks, mounts and the boot loader",
	About: "These rules hold `storage` against the disk that the system is installed to. " +
		"parbake knows that disk by `installDisk`, by `/dev/disk/by-id/coreos-boot-disk`, or by a root partition " +
		"with `resize: true`; it does not know a machine's other disks, their sizes, or what they hold. " +
		"The rules are tested against Ignition's disks and mount stages, on disks with the vendors' partitions, " +
		"and against boots of the stand-in. " +
		"What the vendors' own initramfs does next, such as growing or copying the root, is read from its source. " +
		"RAID and LUKS are not run.",
}

// The rules of the system's own disk.
var (
	BootDiskErased = Disks.errorRule("boot-disk-erased",
		"`wipe_table`, a file system, RAID or LUKS on the whole disk that the system is installed to; "+
			"or that disk, or a partition of it, in `disks`.",
		"The first boot erases the system, or stops because the disk is in use.")
	SystemPartitionErased = Disks.errorRule("system-partition-erased",
		"A partition that the system needs is erased or removed, and no new file system takes its place.",
		"The machine does not boot.")
	SystemPartitionNotWiped = Disks.errorRule("system-partition-not-wiped",
		"Another format, another label or LUKS on one of the system's partitions, without leave to wipe it.",
		"Ignition stops.")
	SystemLabelReused = Disks.warningRule("system-label-reused",
		"A new partition or file system with a label of the system's, such as `boot` or `ROOT`.",
		"The system finds two, and stops or takes either.")
	PartitionNumberTaken = Disks.errorRule("partition-number-taken",
		"A partition with the number of one of the system's, and another label.",
		"Ignition stops.")
	PartitionOverlapsSystem = Disks.errorRule("partition-overlaps-system",
		"A partition whose `start_mib` lies before the end of the root.",
		"Ignition stops.")
	RootResizeMissing = Disks.errorRule("root-resize-missing",
		"A `size_mib` for the root partition, without `resize: true`.",
		"Ignition stops.")
	RootCannotGrow = Disks.warningRule("root-cannot-grow",
		"A partition directly behind a root that is given no size, or on Flatcar a root that is only resized.",
		"The root keeps the few GiB of the image, and soon fills up.")
	RootTooSmall = Disks.warningRule("root-too-small",
		"A root of less than 8 GiB on Fedora CoreOS, or one that is smaller than its file system on Flatcar.",
		"Fedora CoreOS has no room for updates, and Flatcar cannot mount its root.")
)

// The rules of any disk.
var (
	PartitionNoRoom = Disks.errorRule("partition-no-room",
		"A partition that Ignition makes after one that fills the disk.",
		"Ignition stops. If the partition has no size, it may get the 1 MiB before the first partition instead.")
	PartitionWithoutNumber = Disks.warningRule("partition-without-number",
		"A partition with no number, on a data disk whose table is kept.",
		"When the node is provisioned again, Ignition adds a second partition with that label, or stops.")
	DeviceNotMade = Disks.warningRule("device-not-made",
		"A device in `/dev/disk/by-partlabel`, `/dev/md` or `/dev/mapper` that nothing in the config makes.",
		"Unless the machine already has it, Ignition waits for it and then stops.")
	BootDiskLinkMissing = Disks.errorRule("boot-disk-link-missing",
		"`/dev/disk/by-id/coreos-boot-disk` on Flatcar or on a system that runs from memory, or a partition of it.",
		"No such device appears, so Ignition stops.")
)

// The rules of mounts, swap and the boot loader.
var (
	MountPointReadOnly = Disks.errorRule("mount-point-read-only",
		"A mount point that would have to be made on a read-only file system, such as `/data` on Fedora CoreOS.",
		"Ignition stops, or the mount unit fails.")
	MountPointThroughLink = Disks.errorRule("mount-point-through-link",
		"A mount point at or below one of the system's links, such as `/mnt` or `/opt` on Fedora CoreOS.",
		"Ignition stops, or the mount unit fails.")
	MountPointHidesSystem = Disks.errorRule("mount-point-hides-system",
		"A file system with the path `/`, `/usr` or `/etc`, or a data disk over a folder that the boot needs.",
		"It is mounted over the system that is being set up, and the boot fails.")
	MountPointTwice = Disks.warningRule("mount-point-twice",
		"Two file systems with one path.",
		"One hides the other.")
	FilesystemNotMounted = Disks.warningRule("filesystem-not-mounted",
		"A file system with a path, but no mount unit and no line in `/etc/fstab`.",
		"It is mounted only while Ignition runs. Files that Ignition writes there are then out of sight.")
	SwapStaysOff = Disks.warningRule("swap-stays-off",
		"A swap unit on a node where parbake masks `swap.target`.",
		"The unit never starts.")
	KernelArgumentInMemory = Disks.warningRule("kernel-argument-in-memory",
		"`kernel_arguments` for a system that runs from memory.",
		"Ignition would stop, so parbake leaves them out.")
)
