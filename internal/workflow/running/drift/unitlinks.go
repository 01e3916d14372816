package drift

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// aimAtUnitLinks sets goals for the links that the first boot's presets make and remove.
// Source: src/shared/install.c in systemd.
func (c *comparison) aimAtUnitLinks() {
	c.aimAtPresetFile()
	concerned := c.concernedUnits()
	causeOf := func(at, target string) (name unitName, cause string) {
		name = linkedUnit(at, target)
		return name, cmp.Or(concerned[name], concerned[name.withInstance("")])
	}

	links := map[string]goal{}
	for at, link := range c.links(unitDir) {
		if _, cause := causeOf(at, link.target); cause != "" && c.entries[at].kind == nothing {
			links[at] = goal{cause: cause}
		}
	}
	for at, target := range c.linksBeforePresets() {
		name, cause := causeOf(at, target)
		switch {
		case cause == "":
		case c.losesLinks(name) && (isDependencyLink(at) || c.entries[at].kind == nothing):
			links[at] = goal{cause: cause}
		case c.entries[at].kind == nothing:
			links[at] = goal{kind: symlink, target: target, cause: cause}
		}
	}
	byName := func(a, b unitName) int { return cmp.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(concerned), byName) {
		for _, enabled := range c.enabledBy(name, concerned[name]) {
			u := c.unitOf(enabled)
			for _, at := range u.install.links(enabled) {
				// A link that is there already stays as it is.
				if planned, ok := links[at]; planned.kind == nothing && (ok || c.entries[at].kind == nothing) {
					links[at] = goal{kind: symlink, target: u.file, cause: cmp.Or(concerned[enabled], concerned[name])}
				}
			}
		}
	}
	maps.Copy(c.goals, links)
}

// linksBeforePresets returns the targets of the links in unitDir that the system ships or the config writes.
func (c *comparison) linksBeforePresets() map[string]string {
	targets := map[string]string{}
	for at, link := range c.links(c.pristine(unitDir)) {
		targets["/etc"+strings.TrimPrefix(at, c.os.PristineEtc)] = link.target
	}
	for at, e := range c.entries {
		if e.kind == symlink && strings.HasPrefix(at, unitDir+"/") {
			targets[at] = e.target
		}
	}
	return targets
}

// losesLinks reports whether Ignition or the presets remove the links that a unit has.
func (c *comparison) losesLinks(name unitName) bool {
	if c.unitOf(name).file == "" {
		return false
	}
	ignitions := parsePresets(c.textOf(presetPath))
	byIgnition := slices.ContainsFunc(ignitions, func(p preset) bool { return p.disables(name) })
	return byIgnition || c.os.FullPreset && c.presetOf(name.withInstance("")).verb == "disable"
}

// enabledBy returns what the presets enable when they come to a unit: itself or its instances, and all of Also=.
func (c *comparison) enabledBy(name unitName, cause string) (enabled []unitName) {
	u := c.unitOf(name)
	if u.file == "" || len(u.install) == 0 && !u.unknown && !name.isTemplate() {
		return nil
	}
	p := c.presetOf(name)
	if p.verb != "enable" {
		return nil
	}
	if u.unknown {
		c.refuse(cause, Changed, "an enabled unit with a remote source, whose links only a first boot can make")
		return nil
	}
	// The presets come only to names that have a file, so an instance needs one, or a line that names it.
	if name.instance != "" && !strings.HasSuffix(u.file, "/"+name.String()) && len(p.instances) == 0 {
		return nil
	}
	enabled = []unitName{name}
	if name.isTemplate() && len(p.instances) > 0 {
		enabled = nil
		for _, instance := range p.instances {
			enabled = append(enabled, name.withInstance(instance))
		}
	}
	for i := 0; i < len(enabled); i++ {
		for _, also := range c.unitOf(enabled[i]).install.names("Also", enabled[i]) {
			if !slices.Contains(enabled, also) {
				enabled = append(enabled, also)
			}
		}
	}
	return enabled
}
