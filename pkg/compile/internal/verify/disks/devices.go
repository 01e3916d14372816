package disks

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

// checkDevices finds those that Ignition would wait for in vain.
func (s *storage) checkDevices() {
	for _, disk := range s.Storage.Disks {
		s.checkLink(disk.Device, "disk:"+disk.Device, "device")
	}
	made := map[string]map[string]bool{byPartLabel: {}, arrays: {}, volumes: {}}
	for label := range s.newLabels {
		made[byPartLabel][label] = true
	}
	for _, array := range s.Storage.Raid {
		made[arrays][path.Base(array.Name)] = true
	}
	for _, volume := range s.Storage.Luks {
		made[volumes][volume.Name] = true
	}
	for _, u := range s.uses {
		s.checkLink(u.device, u.entry, u.key)
		folder, name := path.Split(u.device)
		// udev writes some characters of a name as \x20 and the like.
		if names, isMadeHere := made[folder]; isMadeHere && !names[name] && !strings.Contains(name, `\x`) {
			s.reportNotMade(u, name, names)
		}
	}
}

func (s *storage) reportNotMade(u use, name string, made map[string]bool) {
	if s.systemPartition(u.device) != nil || s.MergesAtBoot() {
		return
	}
	const effect = "nothing in the config makes %s, so unless the machine has it already, Ignition would stop; %s"
	known := slices.Sorted(maps.Keys(made))
	if strings.HasPrefix(u.device, byPartLabel) && !s.inMemory() {
		// The two systems differ in the case of their labels.
		for _, own := range s.system.Partitions {
			if strings.EqualFold(own.Label, name) {
				known = []string{own.Label}
			}
		}
	}
	if len(known) == 0 {
		s.Report(rule.DeviceNotMade.AsNote(), s.At(u.key, u.entry), effect, u.device, "declare it under storage")
		return
	}
	s.Report(rule.DeviceNotMade, s.At(u.key, u.entry), effect, u.device, yamldoc.Suggest(name, known))
}

func (s *storage) checkLink(device, entry, key string) {
	var why string
	switch {
	case !strings.HasPrefix(device, platform.BootDiskLink):
		return
	case s.system.Link == "":
		why = "only Fedora CoreOS has it; name the disk itself, as installDisk does"
	case s.inMemory():
		why = "a system that runs from memory has no boot disk; name the disk itself"
	case device != platform.BootDiskLink:
		why = "only the whole disk has such a link; name the partition by " + byPartLabel + "LABEL"
	default:
		return
	}
	s.Report(rule.BootDiskLinkMissing, s.At(key, entry),
		"Ignition would wait for %s and then stop, since %s", device, why)
}
