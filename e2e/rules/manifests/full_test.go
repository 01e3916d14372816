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

func TestTheTableHasEveryAlphaAndBetaKind(t *testing.T) {
	for _, release := range releases(t) {
		t.Run(release, func(t *testing.T) {
			s := startServer(t, release, "--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true")
			s.testDiscovery(t, "api/all=true")
		})
	}
}

func TestTheMostSpecificRuntimeConfigWins(t *testing.T) {
	// None of these kinds needs a feature gate in 1.34.
	const runtimeConfig = "resource.k8s.io/v1beta1/deviceclasses=false,resource.k8s.io/v1beta1," +
		"api/beta=false,autoscaling/v1=false"
	startServer(t, "v1.34.3", "--runtime-config="+runtimeConfig).testDiscovery(t, runtimeConfig)
}
