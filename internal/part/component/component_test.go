package component_test

import (
	"reflect"
	"testing"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/component"
)

func TestTablesKnowEverySupportedMinor(t *testing.T) {
	for _, supported := range catalog.Kubernetes {
		if minor := supported.Default.Minor; component.Release(minor).Minor != minor {
			t.Errorf("add a release of 1.%d to generate/main.go, and run go generate", minor)
		}
	}
}

func TestRowsHoldForTheirMinors(t *testing.T) {
	const flag = "pod-infra-container-image"
	for minor, want := range map[int]bool{33: true, 34: true, 35: false, 99: false} {
		if _, got := component.Kubelet.Flags.In(minor)[flag]; got != want {
			t.Errorf("1.%d has --%s: %t", minor, flag, got)
		}
	}
	if first, last := component.Kubelet.Flags.Minors(flag); first != 33 || last != 34 {
		t.Errorf("--%s is in 1.%d to 1.%d", flag, first, last)
	}
}

func TestColumnsAreRead(t *testing.T) {
	for _, c := range [][2]any{
		{component.Kubelet.Flags.In(99)["sync-frequency"], component.Flag{Type: "duration", Field: "syncFrequency"}},
		{component.KubeProxy.Fields.In(33)["ipvs.excludeCIDRs.*"], component.String},
		{component.Gates.In(35)["DRAAdminAccess"].Needs, []string{"DynamicResourceAllocation"}},
		{component.Gates.In(33)["SidecarContainers"], component.Gate{Default: true, Locked: true}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %+v, want %+v", c[0], c[1])
		}
	}
}
