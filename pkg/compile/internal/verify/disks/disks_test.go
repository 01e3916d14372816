package disks_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

// Cluster files, with and without a known disk.
const (
	fcos          = verifytest.FCOS
	flatcar       = verifytest.Flatcar
	fcosOnSDA     = fcos + "installDisk: /dev/sda\n"
	flatcarOnSDA  = flatcar + "installDisk: /dev/sda\n"
	flatcarOnNVMe = flatcar + "installDisk: /dev/nvme0n1\n"
)

const (
	bootDisk = "/dev/disk/by-id/coreos-boot-disk"
	rootOf20 = "{number: 4, label: root, size_mib: 20480, resize: true}"
	mirror   = "\nboot_device: {mirror: {devices: [/dev/sda, /dev/sdb]}}"
	merges   = "\nignition: {config: {merge: [{source: 'http://192.0.2.1/more.ign'}]}}"
)

type rows = map[string]verifytest.Row

func row(cluster, snippet, want string) verifytest.Row {
	return verifytest.Row{Cluster: cluster, Snippet: snippet, Want: want}
}

func ok(cluster, snippet string) verifytest.Row { return row(cluster, snippet, "") }

func storage(lists ...string) string { return "storage: {" + strings.Join(lists, ", ") + "}" }

func disk(device string, partitions ...string) string {
	return "disks: [{device: " + device + ", partitions: [" + strings.Join(partitions, ", ") + "]}]"
}

func wiped(device string, partitions ...string) string {
	return disk(device+", wipe_table: true", partitions...)
}

func filesystem(keys ...string) string { return "filesystems: [{" + strings.Join(keys, "}, {") + "}]" }

func luks(device, keys string) string {
	return "luks: [{name: safe, device: " + device + ", " + keys + "}]"
}

func raid(devices string) string {
	return "raid: [{name: both, level: raid1, devices: [" + devices + "]}]"
}

// anew returns the keys of a new file system with a label.
func anew(device, label string) string {
	return "device: " + device + ", format: ext4, wipe_filesystem: true, label: " + label
}

func TestRefusesWhatDestroysTheSystem(t *testing.T) {
	const disk, partition, notWiped = "boot-disk-erased", "system-partition-erased", "system-partition-not-wiped"
	const byID = "/dev/disk/by-id/ata-A1"
	verifytest.ExpectRows(t, diag.Error, rows{
		"table by the link": row(fcos, storage("disks: [{device: "+bootDisk+", wipe_table: ▸true}]"), disk),
		"table on Flatcar": row(flatcarOnSDA,
			storage("disks: [{device: /dev/sda, wipe_table: ▸true}]", filesystem(anew("/dev/sdb", "ROOT"))), disk),
		"RAID on the disk": row(fcosOnSDA, storage(raid("/dev/sdb, ▸/dev/sda")), "with RAID on that whole disk"),
		"LUKS on the disk": row(flatcarOnNVMe, storage(luks("▸/dev/nvme0n1", "label: x")), disk),
		"/usr by number": row(flatcarOnNVMe, storage(filesystem(anew("▸/dev/nvme0n1p3", "x"))),
			"use another partition"),
		"Flatcar's kernel":  row(flatcarOnSDA, storage(filesystem(anew("▸/dev/sda1", "EFI-SYSTEM"))), partition),
		"root by ID":        row(fcos+"installDisk: "+byID+"\n", storage(raid("▸"+byID+"-part4, /dev/sdb")), partition),
		"root's other case": row(flatcar, storage(filesystem(anew("▸/dev/disk/by-label/ROOT", "root"))), "label: ROOT"),
		"root not copied": row(fcos, storage(luks("▸/dev/disk/by-partlabel/root", "wipe_volume: true"),
			filesystem("device: /dev/mapper/safe, format: xfs, label: root")), "wipe_filesystem: true"),
		"another format": row(fcos, storage(filesystem("device: /dev/disk/by-label/root, format: ▸ext4")), notWiped),
		"LUKS unasked":   row(flatcarOnSDA, storage(luks("▸/dev/sda9", "label: x")), "add wipe_volume: true"),
	})
}

func TestWarnsWhereTheSystemMaySurvive(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"the same table again": row(fcosOnSDA,
			storage("disks: [{device: /dev/sda, wipe_table: ▸true, partitions: [{number: 4, label: root}]}]"),
			"boot-disk-erased"),
		"a config to merge": row(fcos, storage(filesystem(anew("▸/dev/disk/by-label/root", "x")))+merges,
			"system-partition-erased"),
		"a root that the kernel is told of": row(flatcarOnSDA+"host: {kernelArguments: [root=LABEL=x]}\n",
			storage(filesystem(anew("▸/dev/sda9", "x"))), "system-partition-erased"),
		"a root of its own": row(flatcar, storage(filesystem("device: /dev/disk/by-label/ROOT, format: ▸btrfs")),
			"system-partition-not-wiped"),
		"a second ROOT": row(flatcarOnSDA, storage(filesystem(anew("/dev/sdb", "▸ROOT"))), "system-label-reused"),
		"a second OEM":  row(flatcar, storage(filesystem(anew("/dev/sdb", "▸OEM"))), "system-label-reused"),
	})
}

func TestKeepsQuietAboutANewRoot(t *testing.T) {
	const root, flatcarRoot = "/dev/disk/by-partlabel/root", "/dev/disk/by-partlabel/ROOT"
	verifytest.PassRows(t, rows{
		"mirror":    ok(fcosOnSDA, mirror),
		"encrypted": ok(fcosOnSDA, "boot_device: {luks: {tpm2: true}}"),
		"mirror encrypted": ok(fcosOnSDA,
			"boot_device: {luks: {tpm2: true}, mirror: {devices: [/dev/sda, /dev/sdb]}}"),
		"a mirror's own table": ok(fcosOnSDA,
			storage(filesystem("device: /dev/sda2, format: vfat, label: esp-1"))+mirror),
		"GRUB's password": ok(fcosOnSDA, "grub: {users: [{name: root, password_hash: x}]}"),
		"another format":  ok(fcosOnSDA, storage(filesystem(anew(root, "root")))),
		"moved to RAID": ok(fcosOnSDA,
			storage(raid("/dev/sdb, /dev/sdc"), filesystem(anew("/dev/md/both", "root")))),
		"LUKS on Flatcar": ok(flatcarOnSDA, storage(luks(flatcarRoot, "wipe_volume: true"),
			filesystem("device: /dev/mapper/safe, format: ext4, label: ROOT"))),
		"moved on Flatcar": ok(flatcar, storage(filesystem(anew("/dev/vdb", "ROOT"), anew("/dev/vda9", "old")))),
		"label as an option": ok(flatcar,
			storage(filesystem("device: "+flatcarRoot+", format: ext4, wipe_filesystem: true, options: [-L, ROOT]"))),
		"a root for network boot": ok(flatcar,
			storage(wiped("/dev/sda", "{label: ROOT}"),
				filesystem("device: "+flatcarRoot+", format: xfs, label: ROOT"))),
		"OEM in any format": ok(flatcarOnSDA,
			storage(filesystem("device: /dev/disk/by-label/OEM, format: ext4, label: OEM, path: /oem"))),
		"a disk that only looks alike": ok(flatcarOnNVMe,
			storage(wiped("/dev/nvme0n11"), filesystem(anew("/dev/nvme1n1p3", "x")))),
		"no known disk": ok(fcos, storage(wiped("/dev/sda", "{label: data}"))),
	})
}

func TestFindsDevicesThatDoNotAppear(t *testing.T) {
	const missing = "device-not-made"
	verifytest.ExpectRows(t, diag.Warning, rows{
		"array":  row(fcos, storage(raid("/dev/sdb, /dev/sdc"), filesystem(anew("▸/dev/md/bath", "x"))), `mean "both"`),
		"volume": row(fcos, storage(luks("/dev/sdb", "label: x"), filesystem(anew("▸/dev/mapper/x", "y"))), missing),
		"member": row(fcos, storage(wiped("/dev/sdb", "{label: a1}"), raid("/dev/sdc, ▸/dev/disk/by-partlabel/a2")),
			missing),
		"the other system's root": row(flatcar, storage(filesystem(anew("▸/dev/disk/by-partlabel/root", "x"))),
			`"ROOT"`),
	})
	verifytest.ExpectRows(t, diag.Note, rows{
		"multipath":       row(fcos, storage(filesystem(anew("▸/dev/mapper/mpatha", "x"))), missing),
		"a root for iPXE": row(flatcar, storage(filesystem(anew("/dev/sda", "▸ROOT"))), "system-label-reused"),
	})
	verifytest.ExpectRows(t, diag.Error, rows{
		"partition of the link": row(fcos, storage(filesystem(anew("▸"+bootDisk+"-part5", "x"))),
			"only the whole disk"),
	})
	verifytest.PassRows(t, rows{
		"escaped label": ok(fcos,
			storage(wiped("/dev/sdb", "{label: a b}"), filesystem(anew(`/dev/disk/by-partlabel/a\x20b`, "x")))),
		"a config to merge": ok(fcos, storage(filesystem(anew("/dev/md/later", "x")))+merges),
	})
}
