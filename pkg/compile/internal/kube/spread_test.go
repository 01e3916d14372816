package kube_test

import (
	"fmt"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

func TestNodesAreSpreadOverTheControlPlane(t *testing.T) {
	text := "os: flatcar\nnodes:\n"
	for i := 1; i <= 3; i++ {
		text += fmt.Sprintf("- {name: cp%d, roles: [control-plane], ip: 192.0.2.%[1]d}\n", i)
	}
	for i := range 60 {
		text += fmt.Sprintf("- {name: w%d}\n", i)
	}
	c := plantest.New(t, text).Cluster
	orders := map[string]int{}
	for _, n := range c.Nodes {
		var order string
		for _, plane := range kube.ControlPlaneFor(c, n) {
			order += plane.Name + " "
		}
		orders[order]++
	}
	for _, order := range []string{"cp1 cp2 cp3 ", "cp2 cp3 cp1 ", "cp3 cp1 cp2 "} {
		if orders[order] < 12 {
			t.Errorf("too few of 63 nodes try %q: %v", order, orders)
		}
	}
}
