package units

import (
	"maps"
	"path"
	"strings"

	"github.com/coreos/ignition/v2/config/util"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// bootTargets are reached on every boot of both systems. Source: bootup(7).
var bootTargets = []string{
	"default.target", "multi-user.target", "basic.target", "sysinit.target", "local-fs.target", "swap.target",
	"sockets.target", "timers.target", "paths.target", "remote-fs.target", "network.target",
}

// A pull is one unit's start of another, with the file that asks for it.
type pull struct {
	name string
	at   spot
}

// pulls returns, for each unit, those that an [Install] section or a link makes it start.
func (n *node) pulls() map[string][]pull {
	pulls := map[string][]pull{}
	for _, name := range n.allNames() {
		if u := n.unit(name); util.IsTrue(u.enabled) && !isTemplate(name) {
			for by, s := range u.names("Install", installKeys...) {
				pulls[by] = append(pulls[by], pull{name, s.spot()})
			}
		}
	}
	for _, link := range n.Storage.Links {
		if by, name, ok := cutWantsLink(link.Path); ok {
			pulls[by] = append(pulls[by], pull{name: name})
		}
	}
	return pulls
}

var (
	installKeys = []string{"WantedBy", "RequiredBy", "UpheldBy"}
	pullKeys    = []string{"Wants", "Requires", "BindsTo", "Upholds"}
)

// cutWantsLink takes a path such as a.target.wants/b.service apart.
func cutWantsLink(link string) (by, name string, ok bool) {
	rest, inFolder := strings.CutPrefix(link, entry.UnitDir)
	folder, name, _ := strings.Cut(rest, "/")
	kind := path.Ext(folder)
	return stemOf(folder), name, inFolder && (kind == ".wants" || kind == ".requires") && isUnitName(name)
}

// startedAtBoot returns the units that the boot pulls in, as far as the config shows.
func (n *node) startedAtBoot() map[string]bool {
	if n.atBoot != nil {
		return n.atBoot
	}
	n.atBoot = map[string]bool{}
	pulls := n.pulls()
	for _, name := range bootTargets {
		n.start(name, n.atBoot, pulls)
	}
	// The [Install] section of a shipped or a broken unit cannot be seen, but it is there to start the unit.
	for _, name := range n.allNames() {
		if u := n.unit(name); util.IsTrue(u.enabled) && (u.own == nil || u.unseen || isCutShort(u.own)) {
			n.start(name, n.atBoot, pulls)
		}
	}
	if n.Node.RunsDocker() {
		n.start("containerd.service", n.atBoot, pulls)
	}
	return n.atBoot
}

func isCutShort(text *entry.Text) bool {
	lines := linesOf(text)
	return len(lines) > 0 && lines[len(lines)-1].Kind == unitfile.BadHeader
}

// startedOnDemand adds those that a timer, a path or a socket starts later.
func (n *node) startedOnDemand() map[string]bool {
	if n.onDemand != nil {
		return n.onDemand
	}
	n.onDemand = maps.Clone(n.startedAtBoot())
	pulls := n.pulls()
	for name := range n.startedAtBoot() {
		if triggered, _ := n.unit(name).triggers(); triggered != "" {
			n.start(triggered, n.onDemand, pulls)
		}
	}
	return n.onDemand
}

func (n *node) isStarted(name string) bool { return n.startedOnDemand()[name] }

func (n *node) start(name string, started map[string]bool, pulls map[string][]pull) {
	u := n.unit(name)
	if started[name] || u.masked {
		return
	}
	started[name] = true
	for other := range u.names("Unit", pullKeys...) {
		// A template may want ever longer instances of itself.
		if instanceOf(other) == "" || instanceOf(name) == "" || instanceOf(other) == instanceOf(name) {
			n.start(other, started, pulls)
		}
	}
	for _, p := range pulls[name] {
		n.start(p.name, started, pulls)
	}
}

// triggers returns the unit that a timer, a path, a socket or an automount starts, and the setting that names it.
func (u *unit) triggers() (string, setting) {
	switch u.section {
	case "Timer", "Path", "Socket":
		if s := u.last(u.section, "Unit", "Service"); s.Value != "" {
			return s.Value, s
		}
		if u.last("Socket", "Accept").IsTrue() {
			return stemOf(u.name) + "@.service", unset
		}
		return stemOf(u.name) + ".service", unset
	case "Automount":
		return stemOf(u.name) + ".mount", unset
	}
	return "", unset
}
