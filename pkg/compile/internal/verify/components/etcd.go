package components

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/diag"
)

// etcdFlags are those of etcd.extraArgs, and the problems that have been found in them.
type etcdFlags struct {
	cluster  *cluster.Cluster
	minor    int
	flags    map[string]string
	problems diag.List
}

// EtcdFlags returns the problems of etcd.extraArgs, in the cluster's release of etcd.
func EtcdFlags(c *cluster.Cluster) diag.List {
	flags := c.Etcd.ExtraArgs.Map()
	if len(flags) == 0 || len(c.EtcdMembers()) == 0 {
		return nil
	}
	e := &etcdFlags{cluster: c, minor: c.Etcd.Version.Minor, flags: flags}
	known := component.EtcdFlags.In(e.minor)
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if wanted, isKnown := known[name]; isKnown {
			e.checkValue(name, wanted)
		} else {
			e.reportUnknown(name, slices.Sorted(maps.Keys(known)))
		}
	}
	if len(e.problems) == 0 {
		e.checkTiming()
		e.checkTLS()
		e.checkLogFiles()
	}
	return e.problems
}

func etcdFlagKey(name string) string { return etcd.ExtraArgsKey + "." + name }

func (e *etcdFlags) isNewerThanTables() bool { return e.minor > component.EtcdRelease(e.minor).Minor }

// report adds a problem at a flag's value.
func (e *etcdFlags) report(r rule.Rule, name, format string, args ...any) {
	key := etcdFlagKey(name)
	r = r.WarningIf(e.isNewerThanTables())
	e.problems = append(e.problems, r.Problem(e.cluster.Source(key), key, format, args...))
}

func (e *etcdFlags) reportUnknown(name string, known []string) {
	r, key := rule.UnknownEtcdFlag.WarningIf(e.isNewerThanTables()), etcdFlagKey(name)
	message := fmt.Sprintf("etcd 3.%d has no flag --%s, and would ignore it; %s",
		e.minor, name, e.remedyForUnknown(name, known))
	if first, _ := component.EtcdFlags.Minors(name); first == 0 && e.isNewerThanTables() {
		r = r.AsNote()
		message = fmt.Sprintf("parbake knows no flag --%s up to etcd %s, and cannot tell whether 3.%d has added it",
			name, component.EtcdRelease(e.minor).Series(), e.minor)
	}
	e.problems = append(e.problems, r.Problem(e.cluster.KeySource(key), key, "%s", message))
}

func (e *etcdFlags) remedyForUnknown(name string, known []string) string {
	first, last := component.EtcdFlags.Minors(name)
	// 3.6 gave each experimental flag a plain name or a feature gate, and 3.7 has only those.
	plain, experimental := strings.TrimPrefix(name, "experimental-"), "experimental-"+name
	gate := nearest(strings.NewReplacer("enable-", "", "-enabled", "", "-", "").Replace(plain), e.gates())
	switch {
	case slices.Contains(known, plain):
		return "write " + plain
	case slices.Contains(known, experimental):
		return "write " + experimental
	case gate != "":
		return "set " + gate + " in feature-gates"
	case first > e.minor:
		return fmt.Sprintf("it came with 3.%d; remove it until etcd.version is that", first)
	case first != 0:
		return fmt.Sprintf("3.%d was the last to have it; remove it", last)
	case nearest(name, known) != "":
		return "did you mean " + nearest(name, known) + "?"
	}
	return "remove it"
}

func (e *etcdFlags) gates() []string {
	return slices.Sorted(maps.Keys(component.EtcdGates.In(e.minor)))
}
