package kubernetes_test

import "testing"

func hardeningFeature() feature {
	return feature{
		name:  "hardening",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
