package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
)

// edge leads from a unit to one that waits for it or pulls it in.
type edge struct{ first, then string }

type relation uint8

const (
	ordered relation = 1 << iota
	wanted
	required
)

// directives says what each setting means, and whether it is written in the unit that comes first.
var directives = map[string]struct {
	relation relation
	inFirst  bool
}{
	"After": {ordered, false}, "Before": {ordered, true},
	"Wants": {wanted, false}, "Upholds": {wanted, false}, "WantedBy": {wanted, true}, "UpheldBy": {wanted, true},
	"Requires": {required, false}, "Requisite": {required, false}, "BindsTo": {required, false}, "RequiredBy": {required, true},
	"Unit": {ordered, true}, "Service": {ordered, true},
}

// bootTargets pull in nearly every unit, so their edges would say nothing.
var bootTargets = []string{"multi-user.target", "paths.target", "sockets.target", "timers.target"}

// Graph draws the order in which a config's units start, as a Mermaid flowchart.
func (c Config) Graph() (string, error) {
	edges := map[edge]relation{}
	defined := map[string]bool{}
	for _, e := range c {
		name, isDropIn := unitOf(e)
		if name == "" || e.Contents == "" {
			continue
		}
		defined[name] = defined[name] || !isDropIn
		options, err := unit.DeserializeOptions(strings.NewReader(e.Contents))
		if err != nil {
			return "", fmt.Errorf("%s is not a valid unit", OneLine(e.Name))
		}
		if kind := path.Ext(name); !isDropIn && slices.Contains([]string{".path", ".timer"}, kind) &&
			!slices.ContainsFunc(options, func(o *unit.UnitOption) bool { return o.Name == "Unit" }) {
			edges[edge{name, strings.TrimSuffix(name, kind) + ".service"}] |= ordered
		}
		for _, option := range options {
			d, ok := directives[option.Name]
			if !ok || option.Section == "Install" && !slices.Contains(e.Notes, "enabled") {
				continue
			}
			for other := range strings.FieldsSeq(strings.ReplaceAll(option.Value, "\\\n", " ")) {
				if option.Section == "Install" && slices.Contains(bootTargets, other) {
					continue
				}
				if d.inFirst {
					edges[edge{name, other}] |= d.relation
				} else {
					edges[edge{other, name}] |= d.relation
				}
			}
		}
	}
	return mermaid(defined, edges), nil
}

// unitOf returns the unit that an entry defines or amends, if any.
func unitOf(e Entry) (name string, isDropIn bool) {
	name, ok := strings.CutPrefix(e.Name, UnitDir+"/")
	if !ok {
		return "", false
	}
	if name, _, isDropIn = strings.Cut(name, ".d/"); strings.Contains(name, "/") {
		return "", false
	}
	return name, isDropIn
}

func mermaid(defined map[string]bool, edges map[edge]relation) string {
	for e := range edges {
		for _, name := range []string{e.first, e.then} {
			if !defined[name] {
				defined[name] = false
			}
		}
	}
	var out strings.Builder
	out.WriteString("flowchart LR\n" +
		"  %% A --> B: B starts after A. A ==> B: and fails without it. A -.-> B: B pulls A in, in no order.\n" +
		"  %% A rounded unit comes with the operating system.\n")
	// Unit names hold characters that Mermaid takes for syntax, so they appear only as quoted labels.
	quote := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "`", "#96;")
	ids := map[string]int{}
	for i, name := range slices.Sorted(maps.Keys(defined)) {
		ids[name] = i
		shape := map[bool]string{true: `["%s"]`, false: `(["%s"])`}[defined[name]]
		fmt.Fprintf(&out, "  u%d"+shape+"\n", i, quote.Replace(OneLine(name)))
	}
	for _, e := range slices.SortedFunc(maps.Keys(edges), func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.then, b.then))
	}) {
		arrow := "-.->"
		switch r := edges[e]; {
		case r&ordered != 0 && r&required != 0:
			arrow = "==>"
		case r&ordered != 0:
			arrow = "-->"
		}
		fmt.Fprintf(&out, "  u%d %s u%d\n", ids[e.first], arrow, ids[e.then])
	}
	return out.String()
}
