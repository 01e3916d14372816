package fleetdiff

import (
	"cmp"
	"reflect"

	"go.yaml.in/yaml/v3"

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
