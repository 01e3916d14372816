package fleetdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/workflow/namelist"
)

// match is one node on both sides. It is nil on the side that lacks it.
type match struct{ before, after *machine }

func (m match) name() string {
	return cmp.Or(m.after, m.before).name
}

// matchUp pairs the machines by name, in natural order.
func matchUp(before, after Side) ([]match, error) {
	if after.single && before.Len() == 0 {
		return []match{{after: after.machines[0]}}, nil
	}
	if before.single && after.single {
		return []match{{before: before.machines[0], after: after.machines[0]}}, nil
	}
	byName := map[string]match{}
	for _, m := range before.machines {
		byName[m.name] = match{before: m}
	}
	for _, m := range after.machines {
		byName[m.name] = match{before: byName[m.name].before, after: m}
	}
	switch {
	case before.single:
		return matchSingle(before.machines[0], byName)
	case after.single:
		return matchSingle(after.machines[0], byName)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b match) int {
		return namelist.Compare(a.name(), b.name())
	}), nil
}

func matchSingle(single *machine, byName map[string]match) ([]match, error) {
	m := byName[single.name]
	if m.before == nil || m.after == nil {
		return nil, fmt.Errorf("%s is compared with the node of the same name, and the other side has no node %q; "+
			"name the file after its node", single.source, single.name)
	}
	return []match{m}, nil
}
