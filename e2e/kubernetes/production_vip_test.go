package kubernetes_test

import "testing"

func vipFeature() feature {
	return feature{
		name:    "vip",
		prepare: func(t *testing.T, s *site) { s.Merge(t, "kubernetes: {vip: null}") },
		check:   func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
