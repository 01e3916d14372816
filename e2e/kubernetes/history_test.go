//go:build full

package kubernetes_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

const twoMorePlanes = `
  - {name: cp2, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12", roles: [control-plane, etcd, worker]}
  - {name: cp3, ip: 192.0.2.13/24, mac: "52:54:00:00:00:13", roles: [control-plane, etcd, worker]}
`

func TestEarlierImagesNeitherRollBackNorKeepAToken(t *testing.T) {
	s := newSite(t, onePlane)
	s.WriteFile(t, "stage.yaml", stage("first"))
	s.build(t)
	s.administer(t)
	cp1 := s.machines["cp1"]

	step(t, "the control plane grows from one node to three", func() {
		s.powerOn(t, "cp1")
		cp1.Await(t, patience, addonsDone)
		s.WriteFile(t, "stage.yaml", stage("second"))
		s.Merge(t, onePlane+twoMorePlanes)
		s.build(t)
		s.Run(t, "kubeconfig", parbake.File, "-o", "kubeconfig") // for the new nodes' contexts
		s.powerOn(t, "cp2", "cp3")
		s.awaitReady(t, planes...)
		s.await(t, is("second"), readStage...)
	})
	t.Run("a reboot of the first node rolls nothing back", func(t *testing.T) {
		cp1.Run(t, "sync")
		cp1.PowerOff(t)
		cp1.PowerOn(t)
		cp1.Await(t, patience, addonsDone)
		if got := s.kubectl(t, readStage...); got != "second" {
			t.Errorf("the add-ons are those of the %s build", got)
		}
	})

	s.roll(t, "cp1")
	s.Merge(t, "pools: [{name: spot, maxNodes: 5}]")
	s.build(t)
	for _, name := range planes {
		s.roll(t, name)
		s.machines[name].Await(t, patience, addonsDone)
	}
	token := s.poolToken(t)
	t.Run("removing a pool and re-imaging one node revokes its token", func(t *testing.T) {
		s.Merge(t, "pools: null")
		s.build(t)
		s.roll(t, "cp2")
		s.awaitTokenStatus(t, token, "401")

		// The other nodes still hold the token.
		cp1.Run(t, "systemctl restart parbake-addons")
		s.await(t, is(""),
			"get", "secrets", "--namespace=kube-system", "--selector=parbake.github.io/token", "-o", "name")
	})
}
