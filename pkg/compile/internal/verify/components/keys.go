package components

import (
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/diag"
)

// Keys returns the problems of kubernetes.featureGates and oidc, and of the flags that contradict audit or oidc.
func Keys(c *cluster.Cluster) diag.List {
	problems := sharedGateProblems(c)
	if c.RunsKubeadm() {
		problems = slices.Concat(problems, oidcProblems(c), overriddenKeys(c))
	}
	return problems
}

// everyProgram stands for all of them, as the reader of kubernetes.featureGates.
var everyProgram = component.Program{Name: "Kubernetes"}

// sharedGateProblems checks the gates once for all programs, which have the same ones in each minor.
func sharedGateProblems(c *cluster.Cluster) (problems diag.List) {
	if len(c.Kubernetes.FeatureGates) == 0 {
		return nil
	}
	releases := map[cluster.Version]bool{}
	for _, n := range c.Nodes {
		if n.RunsKubelet() {
			releases[n.Kubernetes.Version] = true
		}
	}
	all := subject{Program: everyProgram, source: c}
	inOlderRelease := map[mistake]bool{}
	for _, release := range slices.SortedFunc(maps.Keys(releases), cluster.Version.Compare) {
		p := newProgram(c, all, release, inOlderRelease)
		p.checkSharedGates()
		problems = append(problems, p.problems...)
		maps.Copy(inOlderRelease, p.found)
	}
	return problems
}

// overriddenKeys passes over a flag that replaces only a default.
func overriddenKeys(c *cluster.Cluster) (problems diag.List) {
	effective := podflags.APIServer(c)
	for name, fromKey := range podflags.FromKeys(c) {
		flag, written := effective.Get(name), c.Source(fromKey.Key)
		if flag.Value != fromKey.Value && written.Line > 0 && fromKey.Key != podflags.HardeningKey {
			problems.Add(rule.SettingOverridden.Problem(c.Source(flag.Key), flag.Key,
				"--%s=%s overrides %s in line %d, which then has no effect; remove one of them",
				name, flag.Value, fromKey.Key, written.Line))
		}
	}
	return problems
}
