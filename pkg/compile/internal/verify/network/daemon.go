package network

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const devNull = "/dev/null"

func checkDaemonRuns(c *merged.Config) {
	name := c.OS.NetworkUnit()
	unitPath := entry.UnitDir + name
	if !c.FromSnippet(unitPath) {
		return
	}
	var key, how string
	switch u := unitNamed(c, name); {
	case util.IsTrue(u.Mask):
		key, how = "mask", "masked"
	case linkTarget(c, unitPath) == devNull:
		key, how = "target", "masked"
	case util.IsFalse(u.Enabled) && !startsThoughDisabled(c):
		key, how = "enabled", "disabled"
	default:
		return
	}
	c.Report(rule.NetworkDaemonOff.WarningIf(mayBringOwnDaemon(c)), c.At(key, unitPath),
		"%s is %s, and nothing else on %s sets up links, so the node would have no address; remove this, "+
			"and use skip: [network] if you write the daemon's files yourself", name, how, c.OS.Title)
}

// startsThoughDisabled is true on Flatcar, whose own units are wanted from /usr, where a preset does not reach.
// On Fedora CoreOS, the unit that waits for the network pulls the daemon in.
func startsThoughDisabled(c *merged.Config) bool {
	wait := unitNamed(c, "NetworkManager-wait-online.service")
	return !c.OS.FullPreset || !util.IsFalse(wait.Enabled) && !util.IsTrue(wait.Mask)
}

func unitNamed(c *merged.Config, name string) types.Unit {
	if i := slices.IndexFunc(c.Systemd.Units, func(u types.Unit) bool { return u.Name == name }); i >= 0 {
		return c.Systemd.Units[i]
	}
	return types.Unit{}
}

func mayBringOwnDaemon(c *merged.Config) bool {
	hasService := slices.ContainsFunc(c.TextsUnder(entry.UnitDir), func(t *entry.Text) bool {
		return path.Ext(t.Path) == ".service" && c.FromSnippet(t.Path)
	})
	return hasService || c.MergesAtBoot() || c.HasExtensions()
}

// A daemon is a program that configures links from files.
type daemon struct {
	name   string
	prefix string
	// endings narrow down the files under prefix, if others there are not the daemon's.
	endings []string
	// remedy says how to write for this daemon.
	remedy string
}

var (
	// udev reads the .link files in this folder, on both systems.
	networkd = daemon{
		name: "systemd-networkd", prefix: network.NetworkdDir, endings: []string{".network", ".netdev"},
		remedy: "a .network file in " + network.NetworkdDir,
	}
	networkManager = daemon{name: "NetworkManager", prefix: keyfileDir, remedy: "a keyfile in " + keyfileDir}

	daemons = []*daemon{
		&networkd,
		&networkManager,
		{name: "the ifcfg scripts", prefix: "/etc/sysconfig/network-scripts/ifcfg-"},
		{name: "netplan", prefix: "/etc/netplan/"},
		{name: "ifupdown", prefix: "/etc/network/interfaces"},
	}
)

func (d *daemon) files(c *merged.Config) []file {
	return slices.DeleteFunc(filesUnder(c, d.prefix), func(f file) bool {
		return d.endings != nil && !slices.Contains(d.endings, path.Ext(f.Path))
	})
}

func checkOtherDaemons(c *merged.Config) {
	own := &networkd
	if c.OS.Network == platform.NM {
		own = &networkManager
	}
	for _, other := range daemons {
		if other == own {
			continue
		}
		files := other.files(c)
		// A snippet that suits both systems has the files of both daemons.
		if len(files) == 0 || len(own.files(c)) > 0 || other.isAdded(c) {
			continue
		}
		for _, f := range files {
			c.Report(rule.NetworkOtherDaemon, c.At("path", f.Path),
				"%s is for %s, which %s does not have, so nothing reads it; set link in the cluster file, or write %s",
				f.Path, other.name, c.OS.Title, own.remedy)
		}
	}
}

// isAdded reports whether a snippet enables the daemon, which a layered package or an extension must then bring.
func (d *daemon) isAdded(c *merged.Config) bool {
	return slices.ContainsFunc(c.Systemd.Units, func(u types.Unit) bool {
		return strings.HasPrefix(u.Name, d.name) && util.IsTrue(u.Enabled)
	})
}

func reportFlaw(c *merged.Config, d *daemon, f file, found *flaw) {
	ignored := "the line"
	if found.fatal {
		ignored = "the whole file"
	}
	c.Report(rule.NetworkFileSyntax, c.AtLine(f.Text, found.line),
		"line %d of %s %s, so %s ignores %s; %s", found.line, f.Path, found.problem, d.name, ignored, found.remedy)
}
