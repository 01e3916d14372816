package kubernetes_test

import "testing"

func apiServerFeature() feature {
	return feature{
		name:  "apiServer",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
