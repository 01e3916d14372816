package kubernetes_test

import "testing"

func firewallFeature() feature {
	return feature{
		name:  "firewall",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
