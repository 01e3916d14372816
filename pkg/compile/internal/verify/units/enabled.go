package units

import (
	"slices"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// checkEnabled finds a unit that is enabled, and that nothing would start all the same.
func (n *node) checkEnabled(u *unit) {
	unmasks := func(other types.Unit) bool { return other.Name == u.name && util.IsFalse(other.Mask) }
	switch {
	case u.own == nil && n.OS.Masks(u.name) && !slices.ContainsFunc(n.Systemd.Units, unmasks):
		n.Report(rule.UnitEnabledMasked.WarningIf(true), n.At("enabled", u.path()),
			"%s masks %s, so it would not start; add mask: false", n.OS.Title, u.name)
	case u.own == nil || u.unseen || !n.isUsers(u.own):
	case u.last("Install") != unset:
		n.checkWantedBy(u)
	case !n.losesInstall(u) && !n.isStarted(u.name) && !n.MergesAtBoot():
		n.Report(rule.UnitNeverStarted, n.At("enabled", u.path()), "%s is enabled but has no [Install] section, "+
			"so it would never start; add WantedBy=multi-user.target under [Install]", u.name)
	}
}

// losesInstall reports whether another message says why the unit has no [Install] section.
func (n *node) losesInstall(u *unit) bool {
	return slices.ContainsFunc(n.faultsOf(u.own, u.section), func(f unitfile.Fault) bool {
		return f.Fatal || f.Loses == unitfile.AnyKey || slices.Contains(installKeys, f.Loses)
	})
}

func (n *node) checkWantedBy(u *unit) {
	for by, s := range u.names("Install", installKeys...) {
		switch {
		case slices.Contains(bootTargets, by) || !n.isUsers(s.text): // the checks of disks see to swap.target
		case n.unit(by).masked && !n.isStarted(u.name):
			n.reportLine(rule.UnitNeverStarted, s.spot(), "%s, so it would not start %s; "+
				"name another unit here, or lift the mask", n.whoMasks(by), u.name)
		case !n.exists(by) && !isOfOtherRole(by) && n.unitMeant(by) != "":
			n.reportLine(rule.UnitNeverStarted, s.spot(), "there is no %s, so it would not start %s; did you mean %s?",
				by, u.name, n.unitMeant(by))
		}
	}
}

// checkLinks finds links that are meant to start a unit, and that the first boot deletes.
func (n *node) checkLinks() {
	// A snippet's own presets, or a config that is merged at boot, may enable any unit.
	if !n.OS.FullPreset || len(n.TextsUnder("/etc/systemd/system-preset/")) > 0 || n.MergesAtBoot() {
		return
	}
	const deleted = "the first boot of %s deletes this link unless a preset enables %s; give that unit enabled: true"
	for _, link := range n.Storage.Links {
		_, name, ok := cutWantsLink(link.Path)
		enables := func(u types.Unit) bool { return templateOf(u.Name) == templateOf(name) && util.IsTrue(u.Enabled) }
		switch {
		case !ok || slices.ContainsFunc(n.Systemd.Units, enables):
		case n.unit(name).own != nil:
			n.Report(rule.UnitLinkDeleted, n.At("path", link.Path), deleted, n.OS.Title, name)
		case n.OS.Ships(templateOf(name)):
			// The system's own presets enable many of its units.
			n.Report(rule.UnitLinkDeleted.AsNote(), n.At("path", link.Path), deleted, n.OS.Title, name)
		}
	}
}
