package units

import (
	"path"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
)

// checkRequirements finds what a unit cannot start without, and that is masked or missing.
func (n *node) checkRequirements(u *unit) {
	blocked := false
	for name, s := range u.names("Unit", "Requires", "Requisite", "BindsTo") {
		if !n.isUsers(s.text) {
			continue
		}
		if n.unit(name).masked {
			blocked = true
			n.reportFailure(rule.UnitRequiresMasked, u, s.spot(), "%s, so %s could not start; %s",
				n.whoMasks(name), u.name, maskRemedy(name))
		} else if !n.exists(name) {
			n.reportMissing(u, name, s.spot())
		}
	}
	if !blocked {
		n.checkDockerCommands(u)
	}
	if u.own != nil && !u.unseen && n.isUsers(u.own) {
		n.checkTriggered(u)
	}
}

func (n *node) whoMasks(name string) string {
	if n.planned(n.unit(name)).Masked {
		return "parbake masks " + name + " on this node"
	}
	return name + " is masked"
}

func maskRemedy(name string) string {
	if stemOf(name) == "docker" {
		return "run the container as a pod, or give docker.service and docker.socket mask: false"
	}
	return "remove it here, or give it mask: false"
}

func (n *node) reportMissing(u *unit, name string, at spot) {
	const missing = "%s is neither defined here nor known to be shipped by %s, and %s cannot start without it; %s"
	const remedy = "define it, or write Wants="
	r := rule.UnitRequiresMissing
	switch meant := n.unitMeant(name); {
	case meant != "" && !slices.Contains(essentialUnits, name):
		n.reportLine(r, at, missing, name, n.OS.Title, u.name, "did you mean "+meant+"?")
	case n.mayGetAnyUnit():
	case isOfOtherRole(name):
		n.reportLine(r, at, "this node has no %s, so %s could not start; "+
			"give the snippet only to the nodes that have it, or write Wants=", name, u.name)
	case n.isOtherSystems(name):
		n.reportLine(r, at, missing, name, n.OS.Title, u.name, remedy)
	default:
		n.reportLine(r.AsNote(), at, missing, name, n.OS.Title, u.name, "if the system lacks it, "+remedy)
	}
}

// checkTriggered finds a timer, a path, a socket or an automount that has nothing to start.
func (n *node) checkTriggered(u *unit) {
	name, s := u.triggers()
	switch {
	case !isUnitName(name):
	case n.unit(name).masked:
		n.reportFailure(rule.UnitRequiresMasked, u, n.blame(u, s), "%s, so %s could not start; %s",
			n.whoMasks(name), u.name, maskRemedy(name))
	case !n.exists(name) && !n.mayGetAnyUnit():
		remedy := "define that unit"
		if meant := n.unitMeant(name); meant != "" {
			remedy += ", or did you mean " + meant + "?"
		}
		n.reportLine(rule.UnitRequiresMissing, n.blame(u, s),
			"%s starts %s, which this node does not have, so it would fail; %s", u.name, name, remedy)
	}
}

// checkDockerCommands finds a unit that needs Docker without saying so.
func (n *node) checkDockerCommands(u *unit) {
	for s, command := range n.usersCommands(u) {
		needsDaemon := path.Base(command.Program) == "docker" && len(command.Arguments) > 0 &&
			slices.Contains([]string{"run", "start", "pull", "exec", "load"}, command.Arguments[0].Text)
		if needsDaemon && n.unit("docker.service").masked && !n.isMentioned("DOCKER_HOST", nil) {
			n.reportLine(rule.UnitRequiresMasked.WarningIf(true), s.spot(), "%s, so this command would fail; %s",
				n.whoMasks("docker.service"), maskRemedy("docker.service"))
			return
		}
	}
}
