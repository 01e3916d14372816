package kubernetes_test

import "testing"

func backupFeature() feature {
	return feature{
		name:  "backup",
		check: func(t *testing.T, _ *site) { t.Fatal("not written yet") },
	}
}
