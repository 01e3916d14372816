//go:build full

package manifests_test

import "testing"

func TestOlderReleasesReadAndServeTheSame(t *testing.T) {
	tags := releases(t)
	for _, release := range tags[:len(tags)-1] {
		t.Run(release, func(t *testing.T) {
			s := startServer(t, release)
			t.Run("discovery", func(t *testing.T) { s.testDiscovery(t, "") })
			t.Run("names", s.testNames)
			t.Run("forms", s.testForms)
		})
	}
}

func TestRuntimeConfigTurnsOnWhatTheTableSays(t *testing.T) {
	// Each setting overrides a less specific one.
	const mixed = "api/all=true,api/alpha=false,resource.k8s.io/v1alpha3," +
		"autoscaling/v1=false,resource.k8s.io/v1beta1/deviceclasses=false"
	tags := releases(t)
	servers := [][2]string{{tags[len(tags)-1], mixed}}
	for _, release := range tags {
		servers = append(servers, [2]string{release, "api/all=true"})
	}
	for _, settings := range servers {
		release, runtimeConfig := settings[0], settings[1]
		t.Run(release, func(t *testing.T) {
			s := startServer(t, release, "--runtime-config="+runtimeConfig,
				"--feature-gates=AllAlpha=true,AllBeta=true")
			s.testDiscovery(t, runtimeConfig)
		})
	}
}
