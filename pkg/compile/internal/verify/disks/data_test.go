package disks_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	byID      = "/dev/disk/by-id/"
	noSnippet = "{}"
)

// dataDisks returns a cluster file with a disk for each "DEVICE MOUNT [MORE...]".
func dataDisks(cluster string, disks ...string) string {
	cluster += "disks:\n"
	for _, disk := range disks {
		fields := strings.SplitN(disk, " ", 3)
		cluster += "  - device: " + fields[0] + "\n    mount: " + fields[1] + "\n"
		if len(fields) == 3 {
			cluster += "    " + fields[2] + "\n"
		}
	}
	return cluster
}

func TestDataDisksAreRefused(t *testing.T) {
	const onSystem = verifytest.Flatcar + "installDisk: " + byID + "os\n"
	row := func(want, cluster string, disks ...string) verifytest.Row {
		return verifytest.Row{Cluster: dataDisks(cluster, disks...), Snippet: noSnippet, Want: want}
	}
	flatcar := func(want string, disks ...string) verifytest.Row { return row(want, verifytest.Flatcar, disks...) }
	fcos := func(want string, disks ...string) verifytest.Row { return row(want, verifytest.FCOS, disks...) }
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"the install disk":       row("boot-disk-erased", onSystem, "▸"+byID+"os /data"),
		"a partition of it":      row("boot-disk-erased", onSystem, "▸"+byID+"os-part10 /data"),
		"a label of the system":  flatcar("boot-disk-erased", "▸/dev/disk/by-partlabel/USR-B /data"),
		"the boot disk's link":   fcos("boot-disk-erased", "▸"+byID+"coreos-boot-disk /var/data"),
		"a disk twice":           flatcar("already the disk of /a", byID+"a /a", "▸"+byID+"/a /b"),
		"a disk and a partition": flatcar("overlaps", byID+"a-part1 /a", "▸"+byID+"a /b"),
		"a mount point twice":    flatcar("would hide the other", byID+"a /a", byID+"b ▸/a/"),
		"twice through a link":   fcos("would hide the other", byID+"a /var/mnt/a", byID+"b ▸/mnt/a"),
		"the read-only root":     fcos("write a path such as /var/data", byID+"a ▸/data"),
		"below /usr":             flatcar("mount-point-read-only", byID+"a ▸/usr/local/data"),
		"the root":               flatcar("mount-point-hides-system", byID+"a ▸/"),
		"/var":                   fcos("mount-point-hides-system", byID+"a ▸/var"),
		"/var/lib":               flatcar("/var/lib/systemd", byID+"a ▸/var/lib"),
		"below /etc":             flatcar("files in /etc", byID+"a ▸/etc/kubernetes"),
		"the keys of SSH":        fcos("/var/home/core/.ssh", byID+"a ▸/home"),
		"the programs":           flatcar("/opt/bin", byID+"a ▸/opt"),
		"below /run":             flatcar("the boot mounts at /run", byID+"a ▸/var/run/data"),
		"a long mount point":     flatcar("too long", byID+"a ▸/"+strings.Repeat("a-", 50)),
		"a long device":          flatcar("too long", "▸"+byID+strings.Repeat("a-", 50)+" /a"),
		"no device's name":       flatcar("is not a device", "▸sdb /a"),
		"a relative path":        flatcar("is not a mount point", byID+"a ▸data"),
		"a wiped label":          flatcar("would lose that name", "▸/dev/disk/by-label/data /a wipe: true"),
		"another format":         flatcar("ext4", byID+"a /a format: ▸zfs"),
		"read-only":              flatcar("cannot take ro", byID+`a /a options: [▸"noatime,ro"]`),
		"an option of fstab":     flatcar("x-systemd.automount", byID+"a /a options: [▸x-systemd.automount]"),
		"a specifier":            flatcar("is not a mount option", byID+"a /a options: [▸a=%n]"),
		"no mount point": {
			Cluster: verifytest.Flatcar + "disks: [▸{device: " + byID + "a}]\n",
			Snippet: noSnippet,
			Want:    "no mount point",
		},
	})
}

func TestSnippetsDoNotFightOverADataDisk(t *testing.T) {
	cluster := dataDisks(verifytest.FCOS, byID+"a /var/data")
	row := func(want, snippet string) verifytest.Row {
		return verifytest.Row{Cluster: cluster, Snippet: snippet, Want: want}
	}
	const other = "storage: {filesystems: [{device: /dev/sdc, format: xfs, with_mount_unit: true, path: "
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"a file system": row("put a file", "storage: {filesystems: [{format: xfs, device: ▸"+byID+"a-part1}]}"),
		"partitions":    row("put partitions", "storage: {disks: [{wipe_table: true, device: ▸"+byID+"a}]}"),
		"LUKS":          row("put LUKS", "storage: {luks: [{name: a, device: ▸"+byID+"a}]}"),
		"its path":      row("cannot mount /var/data;", other+"▸/var/data}]}"),
		"a path below":  row("cannot mount /var/data/fast", other+"▸/var/data/fast}]}"),
		"its unit": row("remove one of the two",
			verifytest.Unit("var-data.mount", `contents: ▸"[Mount]\nWhat=/dev/sdc\nWhere=/var/data\n"`)),
		"fstab below": row("without nofail",
			verifytest.File("/etc/fstab", `contents: {inline: ▸"/dev/sdc /var/data/fast xfs defaults 0 0"}`)),
		"a partition of the boot disk": {
			Cluster: dataDisks(verifytest.FCOS, "▸/dev/disk/by-partlabel/data /var/data"),
			Snippet: "storage: {disks: [{device: " + byID + "coreos-boot-disk, " +
				"partitions: [{label: data, number: 5, start_mib: 30000}]}]}",
			Want: "boot-disk-erased",
		},
	})
}

func TestAnUnstableNameDrawsAWarning(t *testing.T) {
	rows := map[string]verifytest.Row{}
	for _, device := range []string{"/dev/sdb", "/dev/nvme1n1", "/dev/disk/by-diskseq/2"} {
		cluster := dataDisks(verifytest.Flatcar, "▸"+device+" /data")
		rows[device] = verifytest.Row{Cluster: cluster, Snippet: noSnippet, Want: "disk-name-unstable"}
	}
	verifytest.ExpectRows(t, diag.Warning, rows)
}

func TestEachBootFromMemoryWouldWipe(t *testing.T) {
	cluster := dataDisks(verifytest.FCOS, byID+"a /var/a", byID+"b /var/b wipe: ▸true")
	files, at := rulecase.Files{rulecase.ClusterFile: cluster}.Unmarked()
	diagtest.Expect(t, inMemory(t, files), at, diag.Warning, "each boot would erase "+byID+"b")
}

func TestDataDisksPass(t *testing.T) {
	usual := []string{
		byID + "a /var/lib/containerd", byID + "b /var/lib/kubelet", byID + "c /var/lib/etcd", byID + "d /var/log",
		byID + "e-part1 /mnt/my-data", byID + "e-part2 /mnt/my-data/fast", byID + "f /opt/local-path-provisioner",
	}
	verifytest.PassRows(t, map[string]verifytest.Row{
		"Flatcar":       {Cluster: dataDisks(verifytest.Flatcar, usual...), Snippet: noSnippet},
		"Fedora CoreOS": {Cluster: dataDisks(verifytest.FCOS, usual...), Snippet: noSnippet},
		"Docker":        {Cluster: dataDisks(verifytest.FlatcarDocker, usual...), Snippet: noSnippet},
		"on a snippet's volume": {
			Cluster: dataDisks(verifytest.FCOS, "/dev/mapper/data /var/data"),
			Snippet: "storage: {luks: [{name: data, device: " + byID + "a, clevis: {tpm2: true}}]}",
		},
		"a drop-in, and a unit that needs the disk": {
			Cluster: dataDisks(verifytest.FCOS, byID+"a /var/data"),
			Snippet: `systemd:
  units:
    - {name: var-data.mount, dropins: [{name: own.conf, contents: "[Mount]\nTimeoutSec=300\n"}]}
    - {name: own.service, contents: "[Unit]\nRequiresMountsFor=/var/data\n[Service]\nExecStart=/usr/bin/true\n"}`,
		},
	})
}
