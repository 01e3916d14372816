package kubernetes_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/suite"
)

// applyFeature shows that nothing which the profile does at run time counts as a difference or a problem.
func applyFeature() feature {
	var operator *parbake.Operator
	return feature{
		name:    "apply",
		prepare: func(t *testing.T, s *site) { operator = parbake.NewOperator(t, s.Cluster, s.network) },
		check: func(t *testing.T, s *site) {
			operator.AwaitInOrder(t, patience)
			if suite.Full {
				checkChangeBehindTheAddress(t, s, operator)
			}
		},
	}
}

// checkChangeBehindTheAddress restarts each API server, so each holder of the floating address hands it over.
func checkChangeBehindTheAddress(t *testing.T, s *site, operator *parbake.Operator) {
	s.Merge(t, "kubernetes: {extraArgs: {apiServer: {event-ttl: 30m}}}")
	operator.Apply(t)
	for _, name := range planes {
		s.machines[name].Run(t, "pgrep -f '^kube-apiserver .*--event-ttl=30m'")
	}
	s.kubectl(t, "get", "--raw=/readyz")
	operator.Expect(t, 0, "status")
}
