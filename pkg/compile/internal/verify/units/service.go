package units

import (
	"path"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
)

func (n *node) serviceRefusal(u *unit) *refusal {
	if u.own == nil && !n.OS.ShipsDaemon(templateOf(u.name)) {
		return nil
	}
	kind := u.last("Service", "Type")
	starts := u.list("Service", "ExecStart")
	// keepsShipped is set while the command of the system's own file is in the list.
	keepsShipped := u.own == nil && len(starts) == len(slices.Collect(u.settings("Service", "ExecStart")))
	var commands []setting
	if keepsShipped {
		commands = append(commands, unset)
	}
	for _, s := range starts {
		commands = append(commands, slices.Repeat([]setting{s}, len(s.Commands))...)
	}
	oneshot := kind.Value == "oneshot" || kind.Value == "" && u.own != nil && len(commands) == 0

	switch restart := u.last("Service", "Restart"); {
	case len(commands) == 0 && (!oneshot || !needsNoCommand(u)):
		return lacks(u, "ExecStart")
	case len(commands) > 1 && !oneshot:
		return secondCommand(commands, kind)
	case oneshot && (restart.Value == "always" || restart.Value == "on-success"):
		return &refusal{rule: rule.UnitOneshotRestart, blames: []setting{restart, kind},
			why: "Type=oneshot does not go with Restart=" + restart.Value +
				"; write Restart=on-failure, or start it again with a timer"}
	case kind.Value == "dbus" && u.own != nil:
		return lacks(u, "BusName")
	}
	n.checkOverriddenCommand(u, starts)
	return nil
}

// needsNoCommand reports whether a oneshot service does its work when it stops, or by succeeding.
func needsNoCommand(u *unit) bool {
	stops := len(u.list("Service", "ExecStop")) > 0 && u.last("Service", "RemainAfterExit").IsTrue()
	action := u.last("Unit", "SuccessAction").Value
	return stops || action != "" && action != "none"
}

func secondCommand(commands []setting, kind setting) *refusal {
	first, second := commands[0], commands[1]
	remedy := "put an empty ExecStart= above this line to replace the first, or use ExecStartPost="
	switch {
	case first == second:
		remedy = `a lone ; starts a second command, so write \; for an argument, or use ExecStartPre=`
	case first.text == second.text:
		remedy = "make the earlier commands ExecStartPre=, or set Type=oneshot"
	}
	return &refusal{
		rule:   rule.UnitSecondExecStart,
		blames: slices.Concat(commands[1:], []setting{first, kind}),
		why:    "it has a second ExecStart=, which only Type=oneshot may have; " + remedy,
		cures:  []string{"Type"},
	}
}

// checkOverriddenCommand finds a snippet's drop-in whose command one of parbake's clears again.
func (n *node) checkOverriddenCommand(u *unit, starts []setting) {
	if len(starts) == 0 || n.isUsers(starts[0].text) {
		return
	}
	for s := range u.settings("Service", "ExecStart") {
		if s == starts[0] {
			return
		}
		if s.Value != "" && s.text != u.own && n.isUsers(s.text) {
			n.reportLine(rule.UnitLineIgnored, s.spot(), "this command would never run, since parbake's %s is read "+
				"later and replaces it; give your drop-in a name that sorts after that", path.Base(starts[0].text.Path))
		}
	}
}
