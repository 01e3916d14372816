package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	presetDir  = "/etc/systemd/system-preset"
	presetPath = presetDir + "/20-ignition.preset"
)

// A preset is a line of a preset file. Source: systemd.preset(5).
type preset struct {
	verb, pattern string
	instances     []string
}

func parsePresets(text string) (all []preset) {
	for line := range strings.Lines(text) {
		if f := strings.Fields(line); len(f) > 1 && slices.Contains([]string{"enable", "disable", "ignore"}, f[0]) {
			all = append(all, preset{verb: f[0], pattern: f[1], instances: f[2:]})
		}
	}
	return all
}

func (p preset) String() string {
	return strings.Join(append([]string{p.verb, p.pattern}, p.instances...), " ") + "\n"
}

func (p preset) covers(name unitName) bool {
	if name.instance != "" && p.pattern == name.withInstance("").String() {
		return slices.Contains(p.instances, name.instance)
	}
	matches, _ := path.Match(strings.ReplaceAll(p.pattern, `\`, `\\`), name.String())
	return matches
}

func (p preset) disables(name unitName) bool { return p.verb == "disable" && p.covers(name) }

// aimAtPresetFile sets the goal for the file in which Ignition lists the enabled and the disabled units.
func (c *comparison) aimAtPresetFile() {
	text, _ := c.read(presetPath)
	found := parsePresets(text)
	lines := c.ignitionPresets(found)
	if c.Record.Paths[presetPath] == "" && c.own.Paths[presetPath] == "" {
		lines = append(lines, slices.DeleteFunc(found, c.isOurs)...)
	}
	// Ignition sorts them in this way.
	key := func(p preset) string { return p.pattern + "-" + p.verb }
	slices.SortStableFunc(lines, func(a, b preset) int { return cmp.Compare(key(a), key(b)) })

	g := c.goals[presetPath]
	for _, line := range lines {
		g.kind, g.access = regular, g.or(fileAccess)
		g.contents = append(g.contents, line.String()...)
	}
	g.bookkeeping = g.cause == ""
	c.goals[presetPath] = g
}

// isOurs is false for a line that the platform's own config has brought.
func (c *comparison) isOurs(p preset) bool {
	name, _ := parseUnitName(p.pattern)
	for _, instance := range append([]string{name.instance}, p.instances...) {
		at := unitPath(name.withInstance(instance).String())
		if c.Record.Paths[at] != "" || c.own.Paths[at] != "" {
			return true
		}
	}
	return false
}

func (c *comparison) ignitionPresets(found []preset) (lines []preset) {
	for _, u := range c.config.Systemd.Units {
		name, ok := parseUnitName(u.Name)
		switch {
		case !ok || u.Enabled == nil:
		case *u.Enabled && name.templated:
			template := name.withInstance("").String()
			i := slices.IndexFunc(lines, func(p preset) bool { return p.pattern == template })
			if i < 0 {
				i, lines = len(lines), append(lines, preset{verb: "enable", pattern: template})
			}
			lines[i].instances = append(lines[i].instances, name.instance)
		case *u.Enabled:
			lines = append(lines, preset{verb: "enable", pattern: u.Name})
		case c.getsDisableLine(name, found):
			lines = append(lines, preset{verb: "disable", pattern: u.Name})
		}
	}
	return lines
}

// getsDisableLine follows Ignition, which writes none unless systemctl is-enabled succeeds.
// For an instance it asks with a name that is not valid.
func (c *comparison) getsDisableLine(name unitName, found []preset) bool {
	if c.hasThisConfig() && len(found) > 0 {
		// The node's own Ignition has asked, and a later release of the system may answer otherwise.
		return slices.ContainsFunc(found, func(p preset) bool { return p.disables(name) })
	}
	u := c.unitOf(name)
	if name.templated || u.file == "" {
		return false
	}
	isStatic := len(u.install.links(name)) == 0
	for at, target := range c.linksBeforePresets() {
		if linkedUnit(at, target) == name {
			return true
		}
	}
	return isStatic
}

// presetOf returns the line that decides about a unit on the first boot.
func (c *comparison) presetOf(name unitName) preset {
	texts := map[string]string{}
	for at, g := range c.goals {
		if path.Dir(at) == presetDir && g.kind != nothing {
			texts[path.Base(at)] = c.textOf(at)
		}
	}
	// The systems number their own files from 40, so these need not be read for a unit that the config enables.
	early := filter(texts, func(file, _ string) bool { return file <= path.Base(presetPath) })
	if p, ok := firstPreset(early, name); ok {
		return p
	}
	for _, dir := range []string{c.pristine(presetDir), "/usr/lib/systemd/system-preset"} {
		for at, text := range c.readChildren(dir) {
			if _, hidden := texts[path.Base(at)]; !hidden {
				texts[path.Base(at)] = text
			}
		}
	}
	if p, ok := firstPreset(texts, name); ok {
		return p
	}
	return preset{verb: "enable"}
}

func firstPreset(texts map[string]string, name unitName) (preset, bool) {
	for _, file := range sortedKeys(texts) {
		for _, p := range parsePresets(texts[file]) {
			if path.Ext(file) == ".preset" && p.covers(name) {
				return p, true
			}
		}
	}
	return preset{}, false
}
