package rule

// Advice on the key disks.
var (
	DiskNameUnstable = Advice.warningRule("disk-name-unstable",
		"A data disk by a name that the kernel hands out in order, such as `/dev/sdb`.",
		"At another boot the name may lead to another disk, which is then mounted or formatted in its place.")
	DiskWipedAtEachBoot = Advice.warningRule("disk-wiped-at-each-boot",
		"A data disk with `wipe: true`, on a node that runs from memory.",
		"Each boot of such a node is a re-image, and erases the disk.")
)
