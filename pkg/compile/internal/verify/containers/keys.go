package containers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
)

func (d daemon) checkKeys() {
	// The keys of a misspelt table have one fault between them.
	var reported config.Key
	for _, source := range d.set.Sources {
		for _, setting := range source.Settings {
			if reported == nil || !setting.Name.Under(reported) {
				reported = d.checkKey(config.Placed{Setting: setting, Source: source})
			}
		}
	}
}

// checkKey returns the key or table that it has reported, if any.
func (d daemon) checkKey(s config.Placed) (reported config.Key) {
	known := knownKeys().follow(s.Name)
	depth := len(known.name)
	switch {
	case known.series == only1 && !d.set.Containerd1, known.series == only2 && d.set.Containerd1:
		if isZero(s.Value) {
			return nil
		}
		d.Report(rule.ContainerdIgnoredKey, d.at(s), "this node has %s, which has no %s, and would ignore it; "+
			"remove it, or keep it to the nodes that know it", d.release(), known.name[depth-1])
		return s.Name[:depth]
	case depth < len(s.Name) && known.kind == table:
		return d.checkUnknownKey(s, known)
	case known.kind != anything && (depth < len(s.Name) || !known.kind.fits(s.Value)):
		d.Report(rule.ContainerdType.WarningIf(d.MergesAtBoot() || d.isOverridden(s)), d.at(s),
			"%s takes %s, and containerd would not start or not serve the kubelet; correct the value",
			s.Name[depth-1], known.kind)
		return s.Name[:depth]
	}
	return nil
}

func (d daemon) isOverridden(s config.Placed) bool {
	last, found := d.get(s.Name)
	return found && last.Source != s.Source
}

func (d daemon) checkUnknownKey(s config.Placed, parent *knownKey) (reported config.Key) {
	depth := len(parent.name)
	part := s.Name[depth]
	isTable := depth < len(s.Name)-1
	if isTable {
		s.Line = s.TableLine
	}
	var remedy string
	if home := homeOf(part, parent); home != nil && !isTable {
		version, _ := s.Source.Version()
		remedy = fmt.Sprintf("it belongs at %s", home.name.In(version))
	} else if meant, found := misspelt(part, parent.childNames()); found {
		remedy = fmt.Sprintf("did you mean %q?", meant)
	} else if isTable && parent.name.Is(config.CRI()) && part == "runtimes" {
		remedy = "did you mean \"containerd.runtimes\"?"
	} else {
		return nil
	}
	d.Report(rule.ContainerdIgnoredKey, d.at(s), "containerd does not know %q here, and would ignore it; %s",
		part, remedy)
	return s.Name[:depth+1]
}

// homeOf returns the key of the CRI plugins that has strayed into another table.
// A plain word such as snapshotter, or an option of some runtime, may well have a meaning there too.
func homeOf(part string, parent *knownKey) *knownKey {
	isDistinctive := strings.Contains(part, "_") || part == "SystemdCgroup" || part == "BinaryName"
	if !isDistinctive || parent.name.Is(runtimes.Child("options")) {
		return nil
	}
	return knownKeys().child("plugins").find(part)
}

// fits reports whether a value is of that kind.
func (k kind) fits(value any) bool {
	switch value := value.(type) {
	case bool:
		return k == boolean
	case int64:
		return k == number
	case string:
		if k == duration && value != "" {
			_, err := time.ParseDuration(value)
			return err == nil
		}
		return k == text || k == duration
	case []any:
		return k == texts && !slices.ContainsFunc(value, func(item any) bool { return !text.fits(item) })
	case map[string]any:
		return k == table
	}
	return false
}

// isZero reports whether a value sets nothing, as most do in the output of containerd config default.
func isZero(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == "" || value == false || value == int64(0)
}
