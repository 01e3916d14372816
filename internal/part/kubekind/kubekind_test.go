package kubekind_test

import (
	"testing"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/kubekind"
)

func TestTheTableKnowsTheNewestMinor(t *testing.T) {
	if newest := catalog.NewestKubernetes().Default.Minor; kubekind.Newest != newest {
		t.Errorf("the table ends at 1.%d and the catalogue at 1.%d: run go generate here", kubekind.Newest, newest)
	}
}

func TestTheMostSpecificRuntimeConfigWins(t *testing.T) {
	beta, _ := kubekind.Find("resource.k8s.io/v1beta2", "DeviceClass")
	for runtimeConfig, want := range map[string]bool{
		"":                            false,
		"api/alpha=true":              false,
		"api/all=true":                true,
		"api/beta=true":               true,
		"resource.k8s.io/v1beta2":     true,
		"api/beta=false,api/all=true": false,
		"resource.k8s.io/v1beta2=True, api/beta=false":                        true,
		"resource.k8s.io/v1beta2/deviceclasses=true":                          true,
		"resource.k8s.io/v1beta2/resourceslices=true":                         false,
		"resource.k8s.io/v1beta2/deviceclasses=false,resource.k8s.io/v1beta2": false,
	} {
		if got := (kubekind.Server{Minor: 34, RuntimeConfig: runtimeConfig}).Serves(beta); got != want {
			t.Errorf("with %q the kind is served: %t", runtimeConfig, got)
		}
	}
}
