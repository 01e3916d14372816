package drift

import (
	"path"
	"slices"
	"strings"
)

// A unit is one as the first boot finds it, before system extensions are merged.
type unit struct {
	// file is empty if there is none, or the unit is masked or only an alias.
	file    string
	install install
	// unknown is set if its text has yet to be fetched.
	unknown bool
}

func (c *comparison) unitOf(name unitName) unit {
	u, text, exists := c.unitFile(name.String())
	if !exists && name.instance != "" {
		u, text, _ = c.unitFile(name.withInstance("").String())
	}
	if u.file == "" {
		return u
	}
	dropIns := map[string]string{}
	for _, owner := range []unitName{name.withInstance(""), name} {
		for at := range c.entries {
			if path.Dir(at) == unitPath(owner.String())+".d" && path.Ext(at) == ".conf" {
				dropIns[path.Base(at)] = c.textOf(at)
			}
		}
	}
	texts := []string{text}
	for _, dropIn := range sortedKeys(dropIns) {
		texts = append(texts, dropIns[dropIn])
	}
	u.install = parseInstall(texts...)
	return u
}

// unitFile looks in the config, in the system's own /etc, and in /usr.
func (c *comparison) unitFile(name string) (u unit, text string, exists bool) {
	at := unitPath(name)
	g, inConfig := c.goals[at]
	if !inConfig {
		g = c.original(at)
		// Both are asked at once, to spare a command.
		shipped := shippedUnitDir + "/" + name
		found := c.stat(shipped)
		text, exists = c.read(shipped)
		if g.kind == nothing || g.target == maskTarget && c.unmasks(name) {
			if isAlias := found.kind == symlink && path.Base(found.target) != name; isAlias {
				return unit{}, "", true
			}
			if !exists || c.isOfExtension(name) {
				return unit{}, "", false
			}
			return unit{file: shipped}, text, true
		}
	}
	switch {
	case g.kind == symlink && path.Base(g.target) == name:
		if at = path.Clean(g.target); !path.IsAbs(at) {
			at = path.Join(unitDir, at)
		}
		return unit{file: at}, c.textOf(c.os.RealPath(at)), true
	case g.kind != regular:
		return unit{}, "", true
	case !inConfig:
		return unit{file: at}, c.textOf(g.copyOf), true
	}
	return unit{file: at, unknown: g.fetch != nil}, c.textOf(at), true
}

// isOfExtension reports whether a unit in /usr is not there yet when the presets are applied.
func (c *comparison) isOfExtension(name string) bool {
	if slices.Contains(c.os.ExtensionUnits(), name) {
		return true
	}
	addsOne := slices.ContainsFunc(sortedKeys(c.entries), func(at string) bool {
		return strings.Contains(at, "/extensions/") || path.Base(at) == "enabled-sysext.conf"
	})
	return addsOne && !c.os.Ships(name)
}

// textOf returns what a file is to hold. For one that the config does not hold whole, that is what the node has.
func (c *comparison) textOf(at string) string {
	g := c.goals[at]
	if g.kind == regular && g.fetch == nil && g.copyOf == "" {
		return string(g.contents)
	}
	if g.copyOf != "" {
		at = g.copyOf
	}
	text, _ := c.read(at)
	return text
}

func (c *comparison) unmasks(name string) bool {
	for _, u := range c.config.Systemd.Units {
		if u.Name == name && u.Mask != nil {
			return !*u.Mask
		}
	}
	return false
}

// concernedUnits returns the units whose links either config decides, each with the listed path that makes it so.
func (c *comparison) concernedUnits() map[unitName]string {
	concerned := map[unitName]string{}
	var queue []unitName
	add := func(name unitName, cause string) {
		_, known := concerned[name]
		if !known {
			queue = append(queue, name)
		}
		if !known || cause == unitPath(name.String()) {
			concerned[name] = cause
		}
	}
	for _, listed := range c.listedPaths() {
		name, isDropIn, ok := unitAt(listed)
		if !ok {
			continue
		}
		if isDependencyLink(listed) {
			if c.os.FullPreset {
				add(name, listed)
			}
			continue
		}
		before := parseInstall(c.replacedText(listed))
		if !isDropIn || len(before) > 0 || len(parseInstall(string(c.Contents(listed)))) > 0 {
			add(name, listed)
		}
		for _, also := range before.names("Also", name) {
			add(also, listed)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		for _, also := range c.unitOf(name).install.names("Also", name) {
			add(also, concerned[name])
		}
	}
	return concerned
}

// unitAt returns the unit that a path is the file, a drop-in or a link of.
func unitAt(at string) (name unitName, isDropIn, ok bool) {
	dir := path.Dir(at)
	if owner, isDropIn := strings.CutSuffix(dir, ".d"); isDropIn && path.Dir(dir) == unitDir {
		name, ok = parseUnitName(path.Base(owner))
		return name, true, ok
	}
	name, ok = parseUnitName(path.Base(at))
	return name, false, ok && (dir == unitDir || isDependencyLink(at))
}

// replacedText returns what the node has in a file that is to change or to go.
func (c *comparison) replacedText(at string) string {
	g := c.goals[at]
	if c.stat(at).kind != regular || g.kind == regular && c.hasContents(at, g) {
		return ""
	}
	text, _ := c.read(at)
	return text
}
