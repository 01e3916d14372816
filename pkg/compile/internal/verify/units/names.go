package units

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

func isUnitName(name string) bool {
	return unitfile.SectionOf(name) != "" && !strings.ContainsAny(name, `/%,"'`)
}

// stemOf gives a for a.service.
func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// templateOf gives getty@.service for getty@tty1.service, and any other name as it is.
func templateOf(name string) string {
	if prefix, _, ok := strings.Cut(name, "@"); ok {
		return prefix + "@" + path.Ext(name)
	}
	return name
}

func instanceOf(name string) string {
	_, instance, _ := strings.Cut(stemOf(name), "@")
	return instance
}

func isTemplate(name string) bool { return strings.HasSuffix(stemOf(name), "@") }

// isFamily reports whether drop-ins under a name are for many units, as those in service.d and user-.slice.d are.
func isFamily(name string) bool { return !isUnitName(name) || strings.HasSuffix(stemOf(name), "-") }

// isShared reports whether a text is for a family or a template.
func isShared(text *entry.Text) bool {
	owner := ownerOf(text.Path)
	return isFamily(owner) || isTemplate(owner)
}

// ownerOf gives a.service for a.service and for a.service.d/b.conf.
func ownerOf(file string) string {
	owner, _, _ := strings.Cut(strings.TrimPrefix(file, entry.UnitDir), ".d/")
	return owner
}

// dropInOwners returns the names whose drop-ins a unit reads, the most specific first. Source: systemd.unit(5).
func dropInOwners(name string) []string {
	suffix := path.Ext(name)
	owners := append(make([]string, 0, 4), name)
	if template := templateOf(name); template != name {
		owners = append(owners, template)
	}
	prefix, _, _ := strings.Cut(stemOf(name), "@")
	for end := strings.LastIndexByte(prefix, '-'); end > 0; end = strings.LastIndexByte(prefix[:end], '-') {
		owners = append(owners, prefix[:end+1]+suffix)
	}
	return append(owners, strings.TrimPrefix(suffix, "."))
}

// allNames returns every unit that the config writes, changes, enables, disables or masks.
func (n *node) allNames() []string {
	names := slices.Clone(n.named)
	for _, u := range n.Systemd.Units {
		names = append(names, u.Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), isFamily)
}

// changedUnits returns the units that read a snippet's text. A template's instances stand for it, if it has any.
func (n *node) changedUnits() (units []*unit) {
	names := n.named
	if n.hasSharedTexts {
		names = n.withInstances(n.allNames())
	}
	for _, name := range names {
		if u := n.unit(name); slices.ContainsFunc(u.files, n.isUsers) {
			units = append(units, u)
		}
	}
	return units
}

func (n *node) withInstances(names []string) []string {
	for name := range n.startedOnDemand() {
		if instanceOf(name) != "" {
			names = append(names, name)
		}
	}
	instantiated := map[string]bool{}
	for _, name := range names {
		if instanceOf(name) != "" {
			instantiated[templateOf(name)] = true
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return instantiated[name] })
}
