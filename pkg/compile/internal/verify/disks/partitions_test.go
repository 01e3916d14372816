package disks_test

import (
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesPartitionsThatIgnitionCannotMake(t *testing.T) {
	const taken, noRoom = "partition-number-taken", "partition-no-room"
	verifytest.ExpectRows(t, diag.Error, rows{
		"root in small letters": row(flatcarOnSDA, storage(disk("/dev/sda", "{number: ▸9, label: root}")), taken),
		"on arm64": row(fcos+"arch: arm64\n", storage(disk(bootDisk, "{number: ▸1, label: a}")),
			"reserved"),
		"known by its root":     row(fcos, storage(disk("/dev/vda", rootOf20, "{number: ▸2, label: a}")), taken),
		"removed without leave": row(fcos, storage(disk(bootDisk, "{number: 1, should_exist: ▸false}")), taken),
		"within every layout": row(flatcarOnSDA, storage(disk("/dev/sda", "{label: a, start_mib: ▸4096}")),
			"partition-overlaps-system"),
		"numbers come first": row(fcos, storage(wiped("/dev/sdb", "▸{label: a, size_mib: 9}", "{number: 2, label: b}")),
			"those with a number are made first"),
		"behind a mirror": row(fcos, storage(disk("/dev/sda", "▸{label: var-1, size_mib: 9}"))+mirror,
			`"root-1" fills`),
		"behind the last": row(fcos, storage(disk(bootDisk, rootOf20, "{label: a}", "▸{label: b, start_mib: 30000}")),
			noRoom),
	})
}

func TestWarnsOfPartitions(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"a disk that may have gaps": row(fcos, storage(disk("/dev/sdb", "{number: 1}", "▸{number: 2}")),
			"partition-no-room"),
		"perhaps the image's size": row(flatcarOnSDA, storage(disk("/dev/sda", "{number: 9, size_mib: ▸6320}")),
			"root-resize-missing"),
		"resize with no size": row(fcos, storage(disk(bootDisk, "{number: 4, resize: true}", "▸{label: a}")),
			"root-cannot-grow"),
		"trapped on Flatcar": row(flatcarOnSDA, storage(disk("/dev/sda", "▸{label: a}")), "give it a start_mib"),
		"filled on Flatcar": row(flatcar, storage(disk("/dev/vda", "{number: 9, size_mib: ▸0, resize: true}")),
			"root-cannot-grow"),
		"small root": row(fcos, storage(disk(bootDisk, "{number: 4, size_mib: ▸8191, resize: true}")),
			"would have 8191 MiB"),
		"small mirror": row(fcos, storage(disk("/dev/sdb", "{label: root-2, size_mib: ▸5000}"))+mirror,
			"root-too-small"),
		"ROOT with no number": row(flatcar, storage(disk("/dev/vda", "{label: ▸ROOT, size_mib: 9000, resize: true}")),
			"write number: 9"),
	})
}

func TestPassesSoundPartitions(t *testing.T) {
	verifytest.PassRows(t, rows{
		"root and the rest": ok(fcos, storage(disk(bootDisk, "{label: a}", rootOf20))),
		"room by start":     ok(flatcarOnSDA, storage(disk("/dev/sda", "{label: a, start_mib: 30000}"))),
		"a free number":     ok(flatcarOnSDA, storage(disk("/dev/sda", "{number: 5, label: a, start_mib: 30000}"))),
		"root fills":        ok(fcos, storage(disk(bootDisk, "{number: 4, size_mib: 0, resize: true}"))),
		"only named":        ok(fcos, storage(disk(bootDisk, "{number: 3, label: boot}", "{number: 4, label: root}"))),
		"arm64's first":     ok(fcos+"arch: arm64\n", storage(disk(bootDisk, "{number: 1, label: reserved}"))),
		"small but new": ok(flatcarOnSDA, storage(
			disk("/dev/sda", "{number: 9, size_mib: 1024, resize: true}", "{label: a}"),
			filesystem(anew("/dev/disk/by-partlabel/ROOT", "ROOT")))),
		"root moves away": ok(fcos, storage(disk(bootDisk, "{label: a}"), filesystem(anew("/dev/sdb", "root")))),
		"a gap before":    ok(fcos, storage(wiped("/dev/sdb", "{label: a, start_mib: 500}", "{label: b}"))),
		"number first":    ok(fcos, storage(wiped("/dev/sdb", "{label: rest}", "{number: 1, size_mib: 9}"))),
		"a sized mirror": ok(fcosOnSDA,
			storage(disk("/dev/sda", "{label: root-1, size_mib: 8192}", "{label: var-1}"))+mirror),
		"a data disk's numbers": ok(flatcarOnSDA, storage(disk("/dev/sdb", "{number: 9, label: a, size_mib: 9}"))),
	})
}

func TestReportsAPartitionInTheSnippetThatListsIt(t *testing.T) {
	verifytest.Expect(t, rulecase.Files{
		rulecase.ClusterFile: fcos + "butane: [a.bu, b.bu, c.bu]\n",
		"a.bu":               storage(wiped("/dev/sdb", "{label: rest}")),
		"b.bu":               storage(disk("/dev/sdb", "▸{label: more, size_mib: 9}")),
		"c.bu":               storage(disk("/dev/sdb", "{number: 1, size_mib: 9}")),
	}, diag.Error, "partition-no-room")
}
