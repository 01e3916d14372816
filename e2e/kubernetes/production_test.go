package kubernetes_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

// A feature is a part of the production profile, and how a boot shows that it works.
type feature struct {
	name string
	// prepare, if set, runs before the build. It starts the feature's servers, and points the cluster file at them.
	prepare func(*testing.T, *site)
	// equip, if set, gives a machine its hardware.
	equip func(*testing.T, *site, *lab.Spec)
	// check starts from a healthy cluster, and leaves one.
	check func(*testing.T, *site)
}

func TestProductionProfile(t *testing.T) {
	// Those that cut the power come last.
	features := []feature{
		applyFeature(), helmFeature(), hardeningFeature(), apiServerFeature(), kubeletsFeature(), linksFeature(),
		firewallFeature(), disksFeature(), vipFeature(), backupFeature(),
	}
	s := newProductionSite(t, features)
	all := slices.Sorted(maps.Keys(s.machines))
	step(t, "the cluster forms", func() {
		s.powerOn(t, all...)
		s.awaitReady(t, all...)
		s.checkTraffic(t, "b1", "s1")
		for _, name := range all {
			checkUnits(t, s.machines[name])
		}
	})
	for _, f := range features {
		t.Run(f.name, func(t *testing.T) { f.check(t, s) })
	}
}

func newProductionSite(t *testing.T, features []feature) *site {
	s := newSite(t, parbake.Profile(t, "production"), "kubernetes: {manifests: [web.yaml]}")
	for _, f := range features {
		if f.prepare != nil {
			f.prepare(t, s)
		}
	}
	s.nodes = map[string]parbake.Node{}
	for _, node := range s.Build(t) {
		for _, f := range features {
			if f.equip != nil {
				f.equip(t, s, &node.Spec)
			}
		}
		s.nodes[node.Name] = node
		s.machines[node.Name] = s.network.NewMachine(t, node.Spec)
	}
	s.administer(t)
	return s
}
