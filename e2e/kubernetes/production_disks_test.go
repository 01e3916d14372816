package kubernetes_test

import "testing"

func disksFeature() feature {
	return feature{
		name:  "disks",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
