package units

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkState checks what a snippet enables, disables, masks or changes.
func (n *node) checkState(name string) {
	if isFamily(name) {
		return
	}
	switch u := n.unit(name); {
	case u.masked:
		n.checkMask(u)
	case !n.exists(name):
		n.checkUnknown(u)
	case name == "docker.service" && u.own == nil && n.planned(u).Masked && n.unit("docker.socket").masked:
		// The shipped unit requires its socket.
		n.Report(rule.UnitRequiresMasked.WarningIf(true), n.At("mask", u.path()),
			"parbake also masks docker.socket, so Docker would not start; give that mask: false too")
	case util.IsTrue(u.enabled):
		n.checkEnabled(u)
	case util.IsFalse(u.enabled) && n.planned(u).Enabled && slices.Contains(essentialUnits, name) && !n.isStarted(name):
		n.Report(rule.UnitNeededOff.WarningIf(true), n.At("enabled", u.path()),
			"this node needs %s, and nothing else in its config starts it; remove enabled: false", name)
	}
}

// planned returns what parbake itself says of a unit.
func (n *node) planned(u *unit) plan.Piece {
	for _, item := range n.Items {
		if item.Kind == plan.Unit && item.Path == u.path() {
			return item.Piece
		}
	}
	return plan.Piece{}
}

// atName returns where a snippet names a unit, which it may do by the path of a file or of a drop-in.
func (n *node) atName(u *unit) merged.Place {
	if slices.ContainsFunc(n.Systemd.Units, func(other types.Unit) bool { return other.Name == u.name }) {
		if at := n.At("name", u.path()); at.IsKnown() {
			return at
		}
	}
	paths := []string{u.path()}
	for _, p := range n.Paths {
		if strings.HasPrefix(p.Path, u.path()+".d/") {
			paths = append(paths, p.Path)
		}
	}
	return n.At("path", paths...)
}

func (n *node) checkMask(u *unit) {
	at := func() merged.Place {
		if u.unseen || u.own != nil && u.own.Contents == "" {
			return n.At("path", u.path())
		}
		return n.At("mask", u.path())
	}
	switch ours := n.planned(u); {
	case ours.Masked && util.IsTrue(u.enabled):
		n.Report(rule.UnitEnabledMasked, n.At("enabled", u.path()),
			"parbake masks %s on this node, so it would not start; add mask: false if you mean to run it", u.name)
	case ours.Masked || !n.FromSnippet(u.path()) || !at().IsKnown():
	case n.containersNeed(u.name):
		n.Report(rule.UnitNeededOff, at(), "this node's containers need %s; remove the mask", u.name)
	case ours.Contents != "" && slices.Contains(essentialUnits, u.name):
		n.Report(rule.UnitNeededOff, at(), "this node cannot do its job without %s; remove the mask", u.name)
	case ours.Contents != "":
		n.Report(rule.UnitNeededOff.WarningIf(true), at(),
			"%s is parbake's own, and the node would lack what it does; remove the mask", u.name)
	case !n.exists(u.name):
		n.checkMisspelt(u, "the mask")
	}
}

func (n *node) containersNeed(name string) bool {
	switch node := n.Node; name {
	case "systemd-resolved.service":
		return node.RunsKubelet() && !node.Skips(cluster.ConcernDNS)
	case "containerd.service":
		return node.RunsKubelet() || node.RunsDocker()
	case "docker.service", "docker.socket":
		return node.RunsDocker()
	}
	return false
}

// checkMisspelt reports a name that is nearly that of a unit, and returns whether it did.
func (n *node) checkMisspelt(u *unit, what string) bool {
	meant := n.unitMeant(u.name)
	if meant == "" || slices.Contains(essentialUnits, u.name) {
		return false
	}
	n.Report(rule.UnitUnknown, n.atName(u), "%s is neither defined here nor known to be shipped by %s, "+
		"so %s would have no effect; did you mean %s?", u.name, n.OS.Title, what, meant)
	return true
}

// checkUnknown says little, since the table of shipped units cannot be complete.
func (n *node) checkUnknown(u *unit) {
	enabled := util.IsTrue(u.enabled)
	what := "a drop-in"
	if u.enabled != nil {
		what = "enabled"
	} else if len(n.TextsUnder(u.path()+".d/")) == 0 {
		return
	}
	switch {
	case n.checkMisspelt(u, what), n.mayGetAnyUnit(), util.IsFalse(u.enabled):
	case enabled && n.isOtherSystems(u.name):
		n.Report(rule.UnitUnknown, n.atName(u), "%s is a unit of the other system, and not of %s, "+
			"so nothing would start; remove it, or give its contents", u.name, n.OS.Title)
	case isOfOtherRole(u.name), n.isOtherSystems(u.name): // a snippet that also serves other nodes
	default:
		n.Report(rule.UnitUnknown.AsNote(), n.atName(u), "%s is neither defined here nor known to be shipped by %s; "+
			"if the system lacks it, %s has no effect", u.name, n.OS.Title, what)
	}
}
