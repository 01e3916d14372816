package kubernetes_test

import "testing"

func kubeletsFeature() feature {
	return feature{
		name:  "kubelets",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
