package containers

import (
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
)

// checkVersion finds the first fault of the main file's version, which usually explains all others.
func (d daemon) checkVersion() {
	main := d.set.Main()
	version, line := main.Version()
	switch {
	case version > 2 && d.set.Containerd1:
		d.Report(rule.ContainerdVersion.WarningIf(d.mayBeMended()), d.AtLine(main.Text, line),
			"this node has containerd 1.7, which cannot read version %d; write version 2, or put your settings "+
				"in a drop-in, which parbake converts", version)
		return
	case version > 3:
		d.Report(rule.ContainerdVersion.WarningIf(true), d.AtLine(main.Text, line),
			"containerd does not start with version %d unless it is newer than 2.2; write version 3", version)
		return
	}
	if d.merges {
		version = d.set.Version()
	}
	for _, s := range d.settings {
		if (d.merges || s.Source.Text == main.Text) && !d.checkPluginNames(s, version) {
			return
		}
	}
}

// checkPluginNames reports whether the setting names plugins as containerd expects.
func (d daemon) checkPluginNames(s config.Placed, version int) bool {
	refused := func() rule.Rule { return rule.ContainerdVersion.WarningIf(d.mayBeMended()) }
	ignored := rule.ContainerdVersion.WarningIf(true)
	key, listed, wanted := s.Key, s.Strings(), s.Name.In(version)
	if d.merges {
		key, listed = wanted, s.Plugins()
	}
	if key.Is(config.DisabledPlugins) || key.Is(config.RequiredPlugins) {
		if i := slices.IndexFunc(listed, config.IsShortName); i >= 0 && version > 1 {
			d.Report(refused(), d.at(s), "containerd would not start, since %q is a plugin's name in version 1; "+
				"write the full name, like %q", listed[i], config.CRIPlugin)
			return false
		}
	}
	if len(key) < 2 || key[0] != "plugins" {
		return true
	}

	plugin := key[1]
	header := func() config.Placed { s.Line = s.TableLine; return s }
	isShort := config.IsShortName(plugin)
	switch {
	case isShort && version > 1 && d.set.Containerd1:
		d.Report(refused(), d.at(header()), "containerd 1.7 would not start, since %q is not the full name of "+
			"a plugin; write it in quotes, like [%s]", plugin, config.CRI())
	case s.IsTable():
		return true
	case isShort && version > 1:
		d.Report(ignored, d.at(header()), "containerd would ignore this table, since %q is not the full name of "+
			"a plugin; write it in quotes, like [%s]", plugin, config.CRI())
	case !isShort && version == 1 && d.set.Containerd1:
		d.Report(ignored, d.at(header()), "containerd 1.7 takes this file for version 1, and would ignore the table "+
			"of %q; start the file with: version = 2", plugin)
	case version >= 3 && !key.Is(wanted), version == 2 && d.set.Containerd1 && !key.Is(wanted):
		d.Report(ignored, d.at(s), "%s would ignore %s in a file of version %d; there it is called %s",
			d.release(), key, version, wanted)
	default:
		return true
	}
	return false
}
