package units

import (
	"fmt"
	"path"
	"slices"
	"strings"

	gosystemd "github.com/coreos/go-systemd/v22/unit"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// A refusal is why systemd does not load a unit. Source: the functions TYPE_verify in its src/core.
type refusal struct {
	rule rule.Rule
	// blames are the settings that cause it. The first that a snippet wrote is reported.
	blames []setting
	why    string
	// cures are the keys that would put it right.
	cures []string
}

// checkLoads reports a unit that systemd refuses, and returns whether it loads.
func (n *node) checkLoads(u *unit) bool {
	if u.unseen {
		return true
	}
	for _, text := range u.files {
		faults := n.faultsOf(text, u.section)
		if len(faults) == 0 || !faults[len(faults)-1].Fatal {
			continue
		}
		// A drop-in is only cut short, which is enough if it has just cleared the command.
		f := faults[len(faults)-1]
		commands := u.list("Service", "ExecStart")
		if at := (spot{text, f.Number}); text == u.own || len(commands) > 0 && commands[0].spot() == at {
			n.reportFailure(f.Rule, u, at, "systemd would refuse %s: %s", u.name, f.Message)
		}
		return false
	}
	r := n.refusalOf(u)
	if r != nil {
		n.reportRefusal(u, r)
	}
	return r == nil
}

func (n *node) refusalOf(u *unit) *refusal {
	if u.section == "Service" {
		return n.serviceRefusal(u)
	}
	if u.own == nil {
		return nil
	}
	switch u.section {
	case "Mount":
		if r := lacks(u, "What"); r != nil {
			return r
		}
		return nameRefusal(u, "Where")
	case "Automount":
		return nameRefusal(u, "Where")
	case "Swap":
		return nameRefusal(u, "What")
	case "Timer":
		return lacks(u, "OnCalendar", "OnBootSec", "OnActiveSec", "OnStartupSec", "OnUnitActiveSec",
			"OnUnitInactiveSec", "OnClockChange", "OnTimezoneChange")
	case "Path":
		return lacks(u, "PathExists", "PathChanged", "PathModified", "PathExistsGlob", "DirectoryNotEmpty")
	case "Socket":
		return lacks(u, "ListenStream", "ListenDatagram", "ListenSequentialPacket", "ListenFIFO", "ListenSpecial",
			"ListenNetlink", "ListenMessageQueue", "ListenUSBFunction")
	}
	return nil
}

// lacks refuses a unit that has none of the keys.
func lacks(u *unit, keys ...string) *refusal {
	if len(u.list(u.section, keys...)) > 0 {
		return nil
	}
	why := "it has no " + keys[0] + "="
	if len(keys) > 1 {
		why += ", " + keys[1] + "= or the like"
	}
	return &refusal{
		rule:   rule.UnitIncomplete,
		blames: []setting{u.last(u.section, keys...)},
		why:    why + "; add one under [" + u.section + "]",
		cures:  keys,
	}
}

// nameRefusal holds the name of a unit against the path that it must be made from.
func nameRefusal(u *unit, key string) *refusal {
	s := u.last(u.section, key)
	if !path.IsAbs(s.Value) || strings.Contains(s.Value, "%") {
		return nil // systemd then takes the path from the name, or fills in the specifier
	}
	want := gosystemd.UnitNamePathEscape(path.Clean(s.Value)) + path.Ext(u.name)
	if want == u.name {
		return nil
	}
	why := fmt.Sprintf("its name must be made from %s=%s; name it %s", key, s.Value, want)
	return &refusal{rule: rule.UnitMountName, blames: []setting{s}, why: why, cures: []string{key}}
}

// reportRefusal blames the line that systemd ignores, if the unit is refused for the lack of it.
func (n *node) reportRefusal(u *unit, r *refusal) {
	for _, text := range u.files {
		for _, f := range n.faultsOf(text, u.section) {
			if slices.Contains(r.cures, f.Loses) || f.Loses == unitfile.AnyKey && r.rule == rule.UnitIncomplete {
				n.reportFailure(r.rule, u, spot{text, f.Number}, "%s would not load: %s", u.name, f.Message)
				return
			}
		}
	}
	n.reportFailure(r.rule, u, n.blame(u, r.blames...), "systemd would refuse %s: %s", u.name, r.why)
}

// blame returns the first of the settings that a snippet wrote, or else the top of the first file that one did.
func (n *node) blame(u *unit, settings ...setting) spot {
	for _, s := range settings {
		if s != unset && n.isUsers(s.text) {
			return s.spot()
		}
	}
	return spot{u.files[slices.IndexFunc(u.files, n.isUsers)], 1}
}
