package units

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// A unit is all that the config says of one name.
type unit struct {
	name string
	// section is that of its type, such as Service.
	section string
	// own is its file or its template's. It is nil for a unit that the config does not write.
	own *entry.Text
	// files are its own and its drop-ins, in the order in which systemd reads them.
	files []*entry.Text
	// enabled is nil if the config says nothing.
	enabled *bool
	masked  bool
	// unseen is set if its file is a link, or if Ignition downloads one of its files.
	unseen bool
}

var linesOf = entry.Reader(unitfile.Read)

// unit returns the unit of a name, whether or not there is one.
func (n *node) unit(name string) *unit {
	if u := n.units[name]; u != nil {
		return u
	}
	u := &unit{name: name, section: unitfile.SectionOf(name)}
	n.findOwnFile(u, name)
	if template := templateOf(name); template != name && u.own == nil && !u.masked && !u.unseen {
		enabled := u.enabled
		n.findOwnFile(u, template)
		u.enabled = enabled
	}
	if u.own != nil {
		u.files = append(u.files, u.own)
	}
	for _, text := range n.dropInsOf(name) {
		u.files = append(u.files, text)
		u.unseen = u.unseen || n.isRemote(text.Path)
	}
	if n.units == nil {
		n.units = map[string]*unit{}
	}
	n.units[name] = u
	return u
}

func (n *node) findOwnFile(u *unit, name string) {
	file := entry.UnitDir + name
	if i := slices.IndexFunc(n.Systemd.Units, func(u types.Unit) bool { return u.Name == name }); i >= 0 {
		u.enabled = n.Systemd.Units[i].Enabled
		u.masked = util.IsTrue(n.Systemd.Units[i].Mask)
	}
	if i := slices.IndexFunc(n.Storage.Links, func(l types.Link) bool { return l.Path == file }); i >= 0 {
		target := n.Storage.Links[i].Target
		u.unseen = true
		u.masked = u.masked || target != nil && *target == "/dev/null"
	}
	if u.own = n.TextAt(file); u.own != nil {
		u.unseen = n.isRemote(file)
		u.masked = u.masked || u.own.Contents == "" && !u.unseen
	}
}

func (n *node) isRemote(file string) bool {
	return slices.ContainsFunc(n.Entries, func(e *entry.Entry) bool { return e.Payload.Remote && e.Name == file })
}

// dropInsOf sorts by name alone. Of two with the same name, that of the more specific folder counts.
func (n *node) dropInsOf(name string) (texts []*entry.Text) {
	owners := []string{name}
	if n.hasSharedTexts {
		owners = dropInOwners(name)
	}
	for _, owner := range owners {
		folder := entry.UnitDir + owner + ".d/"
		for _, text := range n.TextsUnder(folder) {
			if path.Ext(text.Path) == ".conf" && !strings.Contains(text.Path[len(folder):], "/") {
				texts = append(texts, text)
			}
		}
	}
	byName := func(a, b *entry.Text) int { return strings.Compare(path.Base(a.Path), path.Base(b.Path)) }
	slices.SortStableFunc(texts, byName)
	return slices.CompactFunc(texts, func(a, b *entry.Text) bool { return byName(a, b) == 0 })
}

// A setting is a line of one of a unit's files.
type setting struct {
	*unitfile.Line
	text *entry.Text
}

func (s setting) spot() spot { return spot{s.text, s.Number} }

// settings yields the lines of a section that have one of the keys, or else all of its settings.
func (u *unit) settings(section string, keys ...string) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		for _, text := range u.files {
			lines := linesOf(text)
			for i := range lines {
				line := &lines[i]
				wanted := line.Section == section && line.Kind == unitfile.Setting &&
					(len(keys) == 0 || slices.Contains(keys, line.Key))
				if wanted && !yield(setting{line, text}) {
					return
				}
			}
		}
	}
}

var unset = setting{Line: &unitfile.Line{}}

// last returns the setting that counts for a key with one value, or unset.
func (u *unit) last(section string, keys ...string) setting {
	found := unset
	for s := range u.settings(section, keys...) {
		found = s
	}
	return found
}

// list returns the settings that count for a list, which an empty value clears.
func (u *unit) list(section string, keys ...string) (list []setting) {
	for s := range u.settings(section, keys...) {
		if s.Value == "" {
			list = nil
		} else {
			list = append(list, s)
		}
	}
	return list
}

// names yields the units that the keys name, with their settings. Nothing clears such a list.
func (u *unit) names(section string, keys ...string) iter.Seq2[string, setting] {
	return func(yield func(string, setting) bool) {
		for s := range u.settings(section, keys...) {
			for word := range s.Words() {
				name := strings.ReplaceAll(word, "%i", instanceOf(u.name))
				if isUnitName(name) && !isTemplate(name) && !yield(name, s) {
					return
				}
			}
		}
	}
}

func (u *unit) path() string { return entry.UnitDir + u.name }
