package fleetdiff

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
)

// effectOf returns the least that a change to a config takes on a running node.
func (w *worker) effectOf(p inspect.Pair, before, after node) record.Effect {
	switch p.Kind() {
	case inspect.User, inspect.Group:
		return record.Live
	case inspect.Ignition:
		return w.sectionEffects.get(p, ignitionEffect)
	case inspect.Kernel:
		return record.Reboot
	case inspect.Storage:
		return record.Reimage
	}
	if p.Name() == downloads.ListPath && before.hasRecord && after.hasRecord {
		return downloadsEffect(p, before, after)
	}
	removed := p.New.Name == ""
	if removed {
		return before.effectAt(p.Name())
	}
	if after.hasRecord {
		return after.effectAt(p.Name())
	}
	return before.record.Paths[p.Name()]
}

// effectAt takes a path that the record does not list, as after an edit by hand, for a snippet's file.
func (n node) effectAt(path string) record.Effect {
	if !n.hasRecord {
		return ""
	}
	return cmp.Or(n.record.Paths[path], record.Reboot)
}

// downloadsEffect is that of the programs which come, go or change.
// It takes a new pin to be that of the file which the node has. Only apply can check that.
func downloadsEffect(p inspect.Pair, before, after node) record.Effect {
	effect := record.Live
	installed := downloads.Parse(p.Old.Contents)
	for _, line := range downloads.Parse(p.New.Contents) {
		isLike := func(old downloads.Line) bool { return line.Likeness(old) != downloads.Different }
		if !slices.ContainsFunc(installed, isLike) {
			for _, program := range line.Programs() {
				effect = record.Harsher(effect, after.effectAt(program))
			}
		}
	}
	for _, line := range installed {
		for _, program := range line.Programs() {
			if _, stays := after.record.Paths[program]; !stays {
				effect = record.Harsher(effect, before.effectAt(program))
			}
		}
	}
	return effect
}

// ignitionEffect is a re-image for a remote config, which only a first boot fetches.
// Ignition's other settings, such as its timeouts, leave no trace on a running node.
func ignitionEffect(p inspect.Pair) record.Effect {
	if reflect.DeepEqual(sectionFields(p.Old)["config"], sectionFields(p.New)["config"]) {
		return record.Live
	}
	return record.Reimage
}

func sectionFields(e inspect.Entry) map[string]any {
	fields := map[string]any{}
	_ = yaml.Unmarshal([]byte(e.Contents), &fields) // inspect wrote it
	return fields
}
