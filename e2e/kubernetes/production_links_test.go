package kubernetes_test

import "testing"

func linksFeature() feature {
	return feature{
		name:  "links",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
