package units

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// checkOrdering finds a cycle of waits, which systemd breaks by dropping one of the units from the boot.
func (n *node) checkOrdering() {
	if !slices.ContainsFunc(n.texts, n.mayCloseCycle) {
		return
	}
	waits := n.waits()
	if waits.cycle(func(wait) bool { return true }) == nil {
		return
	}
	// Only units that start together can wait for each other.
	atBoot := n.startedAtBoot()
	starts := func(w wait) bool { return atBoot[w.unit] || w.unit == networkManager }
	const remedy = "remove one After= or Before="
	if cycle := waits.cycle(func(w wait) bool { return starts(w) && !w.implied }); cycle != nil {
		n.reportCycle(rule.UnitOrderingCycle, cycle, "so one of them would not start; "+remedy)
	} else if cycle := waits.cycle(starts); cycle != nil {
		n.reportCycle(rule.UnitOrderingCycle.WarningIf(true), cycle, "some by systemd's default dependencies, "+
			"so one of them would not start; "+remedy+impliedRemedy(cycle))
	} else if cycle := waits.cycle(func(w wait) bool { return !w.implied }); cycle != nil {
		n.reportCycle(rule.UnitOrderingCycle.WarningIf(true), cycle, "so they cannot be started together; "+remedy)
	}
}

// mayCloseCycle spares most nodes the graph. For a new service that only waits for what parbake or the system has,
// nothing waits in turn but multi-user.target.
func (n *node) mayCloseCycle(text *entry.Text) bool {
	isWaitedFor := func(name string) bool {
		return path.Ext(name) != ".service" || isFamily(name) || isOfOtherRole(name) || n.OS.Ships(name)
	}
	for _, line := range linesOf(text) {
		if line.Key == "Before" || strings.Contains(line.Value, "sockets.target") {
			return true
		}
		if line.Key != "After" {
			continue
		}
		for name := range line.Words() {
			isNew := slices.Contains(n.named, templateOf(name)) || slices.Contains(n.named, name)
			if isNew || name == "multi-user.target" || isWaitedFor(ownerOf(text.Path)) {
				return true
			}
		}
	}
	return false
}

func impliedRemedy(cycle []wait) string {
	passes := func(name string) bool {
		return slices.ContainsFunc(cycle, func(w wait) bool { return w.unit == name })
	}
	switch {
	case passes("local-fs.target") && passes("network.target"):
		return ", or give the mount the option _netdev"
	case passes("basic.target") || passes("sysinit.target"):
		return ", or set DefaultDependencies=no in the unit that must run early"
	}
	return ""
}

// reportCycle blames a snippet's After= or Before=, or else another of its lines that has a part in the cycle.
func (n *node) reportCycle(r rule.Rule, cycle []wait, outcome string) {
	isUsers := func(w wait) bool { return w.at.text != nil && n.isUsers(w.at.text) }
	blamed := slices.IndexFunc(cycle, func(w wait) bool { return isUsers(w) && !w.implied })
	if blamed < 0 {
		blamed = slices.IndexFunc(cycle, isUsers)
	}
	if blamed < 0 {
		return
	}
	names := []string{cycle[len(cycle)-1].unit}
	for _, w := range cycle {
		names = append(names, w.unit)
	}
	n.Report(r, n.placeOf(cycle[blamed].at), "ordering cycle: %s, where each waits for the next, %s",
		strings.Join(names, " -> "), outcome)
}

// cycle returns the first cycle among the waits that count, or nil.
func (waits waitGraph) cycle(counts func(wait) bool) []wait {
	const done = -1
	// depth is one more than the length of the trail to a unit that is on it.
	depth := make(map[string]int, 2*len(waits))
	var trail []wait
	var visit func(name string) []wait
	visit = func(name string) []wait {
		if depth[name] > 0 {
			return trail[depth[name]-1:]
		} else if depth[name] == done {
			return nil
		}
		depth[name] = len(trail) + 1
		for _, w := range waits[name] {
			if !counts(w) {
				continue
			}
			trail = append(trail, w)
			if cycle := visit(w.unit); cycle != nil {
				return cycle
			}
			trail = trail[:len(trail)-1]
		}
		depth[name] = done
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(waits)) {
		if cycle := visit(name); cycle != nil {
			return cycle
		}
	}
	return nil
}
