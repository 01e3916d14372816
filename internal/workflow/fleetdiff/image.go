package fleetdiff

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
)

// imageSettings decide a node's image without showing in its config.
// They are known from a cluster file or an installer, and are otherwise the zero value.
type imageSettings struct {
	os, channel, version string
	// A cluster file gives an arch, and Flatcar's installer a board.
	arch, board string
	installDisk string
	// authorities is what authorityLines gives.
	authorities string
	// epochs is what epochsLine gives.
	epochs string
}

func imageOfNode(c *cluster.Cluster, n *cluster.Node, authorities string) imageSettings {
	release := osrelease.Of(c, n)
	return imageSettings{
		os:          release.OS,
		channel:     release.Channel,
		version:     release.Version,
		arch:        release.Arch,
		installDisk: n.InstallDisk,
		authorities: authorities,
	}
}

func imageOfInstaller(settings map[string]string) imageSettings {
	return imageSettings{
		os:          settings["SYSTEM"],
		channel:     settings["CHANNEL"],
		version:     settings["VERSION"],
		board:       settings["BOARD"],
		installDisk: settings["DISK"],
	}
}

// authorityLines lists the authorities of a lock, since two cluster files are compiled with one set of keys and
// only their locks can tell that these differ. It leaves out those that the other lock lacks:
// a cluster that was never built has none yet. It also leaves out two that only trade places, in a rotation.
func authorityLines(lock, other *cluster.Lock) string {
	var lines string
	for _, name := range slices.Sorted(maps.Keys(lock.Authorities)) {
		ours, theirs := lock.Authorities[name], other.Authorities[name]
		tradePlaces := lock.AlsoTrusted[name] == theirs && other.AlsoTrusted[name] == ours
		if theirs != "" && !tradePlaces {
			lines += settingLine("authority "+name, ours)
		}
	}
	return lines
}

// epochsLine shows a step of a rotation where both sides have the same real keys. Placeholders show it in the files.
func epochsLine(lock, other *cluster.Lock) string {
	if len(lock.Authorities) == 0 || len(other.Authorities) == 0 {
		return ""
	}
	facts := record.Facts{record.Epochs: "1"}
	facts.SetEpochs(lock.Secrets.Epochs())
	return settingLine("epochs", facts[record.Epochs])
}

func (s imageSettings) known() bool {
	return s != imageSettings{}
}

// entry lets the settings be shown like a part of the config.
func (s imageSettings) entry() inspect.Entry {
	lines := []string{
		settingLine("os", s.os),
		settingLine("osChannel", s.channel),
		settingLine("osVersion", s.version),
		settingLine("arch", s.arch),
		settingLine("board", s.board),
		settingLine("installDisk", s.installDisk),
		s.authorities,
		s.epochs,
	}
	return inspect.Entry{Kind: "settings", Name: "image", Contents: strings.Join(lines, "")}
}

func settingLine(key, value string) string {
	if value == "" {
		return ""
	}
	return key + ": " + value + "\n"
}

// imageEffect is a reboot for another release of the same system. Nothing else of an image can change in place.
// A release to which apply would not move the node takes nothing: only new images have it.
func imageEffect(before, after node) record.Effect {
	rest := before.image
	rest.channel = after.image.channel
	rest.version = after.image.version
	rest.epochs = after.image.epochs
	sameRelease := before.image.channel == after.image.channel && before.image.version == after.image.version
	switch {
	case rest != after.image:
		return record.Reimage
	case !sameRelease && (after.target == nil || after.target.Replaces(before.image.version)):
		return record.Reboot
	case before.image.epochs != after.image.epochs:
		return record.Restart
	}
	return record.Live
}
