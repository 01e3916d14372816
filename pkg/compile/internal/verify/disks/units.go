package disks

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkUnits looks at the mount and swap units of snippets.
func checkUnits(c *merged.Config) {
	for i := range c.Systemd.Units {
		switch u := &c.Systemd.Units[i]; {
		case strings.HasSuffix(u.Name, ".mount") && !util.IsTrue(u.Mask) && !c.Has(entry.UnitDir+u.Name):
			checkMountUnit(c, u.Name)
		case strings.HasSuffix(u.Name, ".swap") && util.IsTrue(u.Enabled):
			checkSwapUnit(c, u.Name)
		}
	}
}

// checkMountUnit only warns, since the node boots without a mount that nothing requires.
func checkMountUnit(c *merged.Config, name string) {
	text := c.TextAt(entry.UnitDir + name)
	where := lastValue(text, "Where")
	if !path.IsAbs(where) {
		return
	}
	point := path.Clean(where)
	for _, fs := range c.Storage.Filesystems {
		if mounted := mountPoint(fs); mounted == point || mounted != "" && strings.HasPrefix(point, mounted+"/") {
			return // the file system's path is checked
		}
	}
	const fails = "the unit would fail"
	if linkIn(c.OS, point) != "" {
		c.Report(rule.MountPointThroughLink.WarningIf(true), atSetting(c, text, "Where"),
			"%s, and rename the unit to match", throughLink(c.OS, point, fails))
	} else if c.OS.ReadOnlyTree(point) == "/" && point != "/" && platform.VanishingTree(point) == "" {
		c.Report(rule.MountPointReadOnly.WarningIf(true), atSetting(c, text, "Where"),
			"%s, and rename the unit to match", readOnly(c.OS, point, fails))
	}
}

func checkSwapUnit(c *merged.Config, name string) {
	const target = "swap.target"
	isMasked := slices.ContainsFunc(c.Systemd.Units, func(u types.Unit) bool {
		return u.Name == target && util.IsTrue(u.Mask)
	})
	text := c.TextAt(entry.UnitDir + name)
	startedBy := strings.TrimSpace(lastValue(text, "RequiredBy") + " " + lastValue(text, "WantedBy"))
	if !isMasked || startedBy != target || c.FromSnippet(entry.UnitDir+target) {
		return
	}
	c.Report(rule.SwapStaysOff, c.At("with_mount_unit", "fs:"+lastValue(text, "What"), text.Path),
		"parbake masks swap.target, since a kubelet refuses to start with swap, so %s would stay off; "+
			"set kubernetes.kubelet.failSwapOn: false in the cluster file", lastValue(text, "What"))
}

// lastValue returns a setting of a unit. One that does not parse is left to the rules of units.
func lastValue(text *entry.Text, name string) (setting string) {
	if text == nil {
		return ""
	}
	options, _ := text.Options()
	for _, option := range options {
		if option.Name == name {
			setting = option.Value
		}
	}
	return setting
}

// atSetting returns the last line that sets a name.
func atSetting(c *merged.Config, text *entry.Text, name string) merged.Place {
	return c.AtLine(text, lineOfSetting(text, name))
}

func lineOfSetting(text *entry.Text, name string) (number int) {
	for i, line := range strings.Split(text.Contents, "\n") {
		if key, _, _ := strings.Cut(line, "="); strings.TrimSpace(key) == name {
			number = i + 1
		}
	}
	return number
}
