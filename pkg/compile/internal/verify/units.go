package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// unitFiles holds, by the name of each unit, its file and its drop-ins in the order in which systemd reads them.
type unitFiles map[string][]unitFile

type unitFile struct {
	path    string
	options []*unit.UnitOption
}

// readUnits finds units whether the config writes them as units or as plain files.
func (c *checker) readUnits() unitFiles {
	units := unitFiles{}
	for _, text := range c.textsUnder(entry.UnitDir) {
		name, _, _ := strings.Cut(strings.TrimPrefix(text.Path, entry.UnitDir), ".d/")
		units[name] = append(units[name], unitFile{text.Path, c.options(text)})
	}
	return units
}

func (units unitFiles) hasInstallSection(name string) bool {
	for _, file := range units[name] {
		if slices.ContainsFunc(file.options, func(o *unit.UnitOption) bool { return o.Section == "Install" }) {
			return true
		}
	}
	return false
}

func (c *checker) checkUnits(units unitFiles) {
	for _, u := range c.config.Systemd.Units {
		if util.IsTrue(u.Mask) {
			c.checkMask(u.Name, util.IsTrue(u.Enabled))
		} else if u.Enabled != nil {
			c.checkEnabled(u.Name, *u.Enabled, units)
		}
	}
}

// checkEnabled checks a unit that the config enables or disables.
func (c *checker) checkEnabled(name string, enabled bool, units unitFiles) {
	path := entry.UnitDir + name
	origin := c.origin(path)
	template := templateOf(name)
	installs := units.hasInstallSection(name) || units.hasInstallSection(template)
	switch {
	case enabled && c.hasContents(path) && !installs:
		c.errorf(origin, "enabled", "%s is enabled but has no [Install] section, so it would never start; "+
			"add WantedBy=multi-user.target under [Install]", name)
	case c.defines(name) || c.OS.Ships(template):
	case origin != nil && c.mayHaveUnseenUnits():
		c.warnf(origin, "name", "%s is neither defined here nor shipped by %s; "+
			"make sure that an extension or a merged config brings it", name, c.OS.Title)
	default:
		c.errorf(origin, "name", "%s is neither defined here nor shipped by %s, so enabled has no effect; "+
			"correct the name or give its contents (for a shipped unit that parbake does not know, %s)",
			name, c.OS.Title, c.howToEnable())
	}
}

// defines reports whether the config writes a unit or its template, or links to it.
func (c *checker) defines(name string) bool {
	path := entry.UnitDir + name
	_, written := c.text(path)
	_, templateWritten := c.text(entry.UnitDir + templateOf(name))
	return written || templateWritten || slices.ContainsFunc(c.nodes, func(n node) bool { return n.Path == path })
}

// mayHaveUnseenUnits reports whether a system extension, or a config that is merged at boot, may bring more.
func (c *checker) mayHaveUnseenUnits() bool {
	addsExtension := func(n node) bool {
		inSnippet := c.origin(n.Path) != nil
		return inSnippet && strings.Contains(n.Path, "/extensions/") || path.Base(n.Path) == "enabled-sysext.conf"
	}
	return len(c.config.Ignition.Config.Merge) > 0 || slices.ContainsFunc(c.nodes, addsExtension)
}

const presetDir = "/etc/systemd/system-preset/"

func (c *checker) howToEnable() string {
	if c.OS.FullPreset {
		return `write "enable NAME" to a .preset file in ` + presetDir
	}
	return "add a link in " + entry.UnitDir + "multi-user.target.wants"
}

// checkUnitLinks finds links that are meant to start a unit, and that the first boot deletes.
func (c *checker) checkUnitLinks() {
	// A snippet's own presets, or a config that is merged at boot, may enable any unit.
	if !c.OS.FullPreset || len(c.textsUnder(presetDir)) > 0 || len(c.config.Ignition.Config.Merge) > 0 {
		return
	}
	const deleted = "the first boot of %s deletes this link unless a preset enables %s; give that unit enabled: true"
	for _, link := range c.config.Storage.Links {
		dir, name := path.Split(link.Path)
		wants := strings.HasSuffix(dir, ".wants/") || strings.HasSuffix(dir, ".requires/")
		enabled := slices.ContainsFunc(c.config.Systemd.Units, func(u types.Unit) bool {
			return templateOf(u.Name) == templateOf(name) && util.IsTrue(u.Enabled)
		})
		if !strings.HasPrefix(dir, entry.UnitDir) || !wants || enabled {
			continue
		}
		if c.hasContents(entry.UnitDir+name) || c.hasContents(entry.UnitDir+templateOf(name)) {
			c.warnf(c.origin(link.Path), "path", deleted, c.OS.Title, name)
		} else if c.OS.Ships(templateOf(name)) {
			// The system's own presets enable many of its units.
			c.notef(c.origin(link.Path), "path", deleted, c.OS.Title, name)
		}
	}
}

func (c *checker) checkMask(name string, enabled bool) {
	path := entry.UnitDir + name
	masksIt := func(i *plan.Item) bool { return i.Masked && i.Path == path }
	switch {
	case c.containersNeed(name):
		c.errorf(c.origin(path), "mask", "this node's containers need %s; remove the mask", name)
	case enabled && slices.ContainsFunc(c.Items, masksIt):
		c.errorf(c.origin(path), "enabled",
			"parbake masks %s on this node, so it would not start; add mask: false if you mean to run it", name)
	}
}

func (c *checker) containersNeed(unitName string) bool {
	n := c.Node
	switch unitName {
	case "systemd-resolved.service":
		return n.RunsKubelet() && !n.Skips(cluster.ConcernDNS)
	case "containerd.service":
		return n.RunsKubelet() || n.RunsDocker()
	case "docker.service", "docker.socket":
		return n.RunsDocker()
	}
	return false
}

// templateOf gives getty@.service for getty@tty1.service, and any other name as it is.
func templateOf(name string) string {
	if prefix, _, ok := strings.Cut(name, "@"); ok {
		return prefix + "@" + path.Ext(name)
	}
	return name
}
