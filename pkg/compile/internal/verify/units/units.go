// Package units checks units and drop-ins as systemd will read them.
package units

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Check reports the problems of a node's units.
func Check(c *merged.Config) {
	units := readUnits(c)
	checkUnits(c, units)
	checkUnitLinks(c)
	checkOrdering(c, units)
}

// unitFiles holds, by the name of each unit, its file and its drop-ins in the order in which systemd reads them.
type unitFiles map[string][]unitFile

type unitFile struct {
	path    string
	options []*unit.UnitOption
}

// readUnits finds units whether the config writes them as units or as plain files.
func readUnits(c *merged.Config) unitFiles {
	units := unitFiles{}
	for _, text := range c.TextsUnder(entry.UnitDir) {
		name, _, _ := strings.Cut(strings.TrimPrefix(text.Path, entry.UnitDir), ".d/")
		options, err := text.Options()
		if err != nil {
			c.Report(rule.UnitSyntax, c.At("contents", text.Path), "systemd cannot read %s: %v", text.Path, err)
		}
		units[name] = append(units[name], unitFile{text.Path, options})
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

func checkUnits(c *merged.Config, units unitFiles) {
	for _, u := range c.Systemd.Units {
		if util.IsTrue(u.Mask) {
			checkMask(c, u.Name, util.IsTrue(u.Enabled))
		} else if u.Enabled != nil {
			checkEnabled(c, u.Name, *u.Enabled, units)
		}
	}
}

// checkEnabled checks a unit that the config enables or disables.
func checkEnabled(c *merged.Config, name string, enabled bool, units unitFiles) {
	path := entry.UnitDir + name
	template := templateOf(name)
	installs := units.hasInstallSection(name) || units.hasInstallSection(template)
	switch {
	case enabled && c.HasContents(path) && !installs:
		c.Report(rule.UnitNotInstallable, c.At("enabled", path),
			"%s is enabled but has no [Install] section, so it would never start; "+
				"add WantedBy=multi-user.target under [Install]", name)
	case defines(c, name) || c.OS.Ships(template):
	case c.FromSnippet(path) && (c.MergesAtBoot() || c.HasExtensions()):
		c.Report(rule.UnitUnknown.WarningIf(true), c.At("name", path), "%s is neither defined here nor shipped by %s; "+
			"make sure that an extension or a merged config brings it", name, c.OS.Title)
	default:
		c.Report(rule.UnitUnknown, c.At("name", path),
			"%s is neither defined here nor shipped by %s, so enabled has no effect; "+
				"correct the name or give its contents (for a shipped unit that parbake does not know, %s)",
			name, c.OS.Title, howToEnable(c))
	}
}

// defines reports whether the config writes a unit or its template, or links to it.
func defines(c *merged.Config, name string) bool {
	path := entry.UnitDir + name
	_, written := c.Text(path)
	_, templateWritten := c.Text(entry.UnitDir + templateOf(name))
	return written || templateWritten ||
		slices.ContainsFunc(c.Paths, func(n merged.Path) bool { return n.Path == path })
}

const presetDir = "/etc/systemd/system-preset/"

func howToEnable(c *merged.Config) string {
	if c.OS.FullPreset {
		return `write "enable NAME" to a .preset file in ` + presetDir
	}
	return "add a link in " + entry.UnitDir + "multi-user.target.wants"
}

// checkUnitLinks finds links that are meant to start a unit, and that the first boot deletes.
func checkUnitLinks(c *merged.Config) {
	// A snippet's own presets, or a config that is merged at boot, may enable any unit.
	if !c.OS.FullPreset || len(c.TextsUnder(presetDir)) > 0 || len(c.Ignition.Config.Merge) > 0 {
		return
	}
	const deleted = "the first boot of %s deletes this link unless a preset enables %s; give that unit enabled: true"
	for _, link := range c.Storage.Links {
		dir, name := path.Split(link.Path)
		wants := strings.HasSuffix(dir, ".wants/") || strings.HasSuffix(dir, ".requires/")
		enabled := slices.ContainsFunc(c.Systemd.Units, func(u types.Unit) bool {
			return templateOf(u.Name) == templateOf(name) && util.IsTrue(u.Enabled)
		})
		if !strings.HasPrefix(dir, entry.UnitDir) || !wants || enabled {
			continue
		}
		if c.HasContents(entry.UnitDir+name) || c.HasContents(entry.UnitDir+templateOf(name)) {
			c.Report(rule.UnitLinkDeleted, c.At("path", link.Path), deleted, c.OS.Title, name)
		} else if c.OS.Ships(templateOf(name)) {
			// The system's own presets enable many of its units.
			c.Report(rule.UnitLinkDeleted.AsNote(), c.At("path", link.Path), deleted, c.OS.Title, name)
		}
	}
}

func checkMask(c *merged.Config, name string, enabled bool) {
	path := entry.UnitDir + name
	masksIt := func(i *plan.Item) bool { return i.Masked && i.Path == path }
	switch {
	case containersNeed(c, name):
		c.Report(rule.UnitNeededMasked, c.At("mask", path), "this node's containers need %s; remove the mask", name)
	case enabled && slices.ContainsFunc(c.Items, masksIt):
		c.Report(rule.UnitEnabledMasked, c.At("enabled", path),
			"parbake masks %s on this node, so it would not start; add mask: false if you mean to run it", name)
	}
}

func containersNeed(c *merged.Config, unitName string) bool {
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
