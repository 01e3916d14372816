package system

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/coreos/ignition/v2/config/util"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/osrelease"
)

func reimage(name, how, detail string) Step {
	return Step{Name: name, How: how, Detail: detail, Effect: record.Reimage}
}

// instead words a difference in one value.
func instead(found, wanted string) string {
	return fmt.Sprintf("%s, not %s", cmp.Or(found, "none"), cmp.Or(wanted, "none"))
}

func machineSteps(wanted Wanted, found *Found) (steps []Step) {
	if found.os != wanted.Node.OS {
		steps = append(steps, reimage("os", changed, instead(string(found.os), string(wanted.Node.OS))))
	}
	// Fedora CoreOS spells an architecture as the kernel does.
	if machine := osrelease.Of(wanted.Cluster, wanted.Node).FCOSArch(); found.machine != machine {
		steps = append(steps, reimage("arch", changed, instead(found.machine, machine)))
	}
	return steps
}

// firstBootSteps compares what Ignition does once and for all.
//
// A record with no digest of one of them either had no such thing, or is older than those digests.
// The node's devices then decide about storage. A remote config leaves no mark, so only a node of the first release,
// which has no record at all, is taken to have had it.
func firstBootSteps(wanted Wanted, found *Found) (steps []Step) {
	own, want := found.own, wanted.Record
	if own.Digest == want.Digest {
		return nil
	}
	switch {
	case own.Storage != "" && own.Storage != want.Storage:
		steps = append(steps, reimage("storage", changed, "other disks, RAID arrays, LUKS volumes or file systems"))
	case len(found.lacks) > 0:
		steps = append(steps, reimage("storage", missing, "no "+strings.Join(found.lacks, ", no ")))
	}
	if own.Digest != "" && own.RemoteConfig != want.RemoteConfig {
		steps = append(steps, reimage("ignition", changed, "another config to merge or to take instead"))
	}
	return steps
}

func askAboutStorage(q *questions, wanted Wanted, found *Found) {
	if found.own.Storage != "" || found.own.Digest == wanted.Record.Digest {
		return
	}
	expect := func(question, device, answer, what string) {
		q.ask(question, device, func(got string) {
			if strings.TrimSpace(got) != answer {
				found.lacks = append(found.lacks, what)
			}
		})
	}
	expectDevice := func(device string) { expect("exists", device, "yes", device) }
	expectFormat := func(device, format string) { expect("format", device, format, format+" on "+device) }

	storage := wanted.Config.Storage
	for _, disk := range storage.Disks {
		expectDevice(disk.Device)
		for _, partition := range disk.Partitions {
			if util.NotEmpty(partition.Label) && !util.IsFalse(partition.ShouldExist) {
				expectDevice("/dev/disk/by-partlabel/" + *partition.Label)
			}
		}
	}
	for _, array := range storage.Raid {
		expectDevice("/dev/md/" + array.Name)
	}
	for _, volume := range storage.Luks {
		if volume.Device != nil {
			expectFormat(*volume.Device, "crypto_LUKS")
		}
	}
	for _, fs := range storage.Filesystems {
		if util.NotEmpty(fs.Format) && *fs.Format != "none" {
			expectFormat(fs.Device, *fs.Format)
		}
	}
}
