//go:build full

package kubernetes_test

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

//go:embed testdata/service-proxy.yaml
var standInProxy string

func TestAPoolsOwnKubeletAndNoKubeProxy(t *testing.T) {
	const spot = "spot-525400000031"
	s := newSite(t, `
version: 1
name: demo
os: flatcar
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes:
  kubelet: {systemReserved: {cpu: 100m, memory: 64Mi}}
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, worker]}
groups:
  small:
    kubernetes: {maxPods: 30, kubelet: {containerLogMaxSize: 5Mi, systemReserved: {cpu: null}}}
pools:
  - {name: spot, groups: [small], kubernetes: {maxPods: 20, extraArgs: {kubelet: {v: "2"}}}}
`)
	flannel := regexp.MustCompile(`\S+/flannel:\S+`).FindString(s.Run(t, "fetch", parbake.File, "--list-images"))
	s.WriteFile(t, "proxy.yaml", []byte(strings.Replace(standInProxy, "@IMAGE@", flannel, 1)))
	s.Merge(t, "kubernetes: {proxyMode: none, kubeProxy: null, manifests: [proxy.yaml, web.yaml]}")
	s.build(t)
	s.administer(t)
	s.machines[spot] = s.network.NewMachine(t, lab.Spec{
		Name: spot, Shape: standin.Flatcar, MACs: []string{"52:54:00:00:00:31"}, Ignition: s.nodes["spot"].Ignition,
	})
	s.powerOn(t, "cp1", spot)
	s.awaitReady(t, "cp1", spot)

	step(t, "only the pool has its settings", func() {
		s.checkKubelet(t, spot, kubeletConfig{
			MaxPods:             20,
			SystemReserved:      map[string]string{"memory": "64Mi"},
			ContainerLogMaxSize: "5Mi",
			Logging:             kubeletLogging{Verbosity: 2},
		})
		clusterWide := defaultKubelet
		clusterWide.SystemReserved = map[string]string{"cpu": "100m", "memory": "64Mi"}
		s.checkKubelet(t, "cp1", clusterWide)
		s.await(t, has("maxPods: 110"), "get", "configmap/kubelet-config", "-n", "kube-system", "-o", "yaml")
	})
	step(t, "the stand-in serves Services", func() { s.checkTraffic(t, spot, "cp1") })
	step(t, "there is no kube-proxy", func() {
		objects := s.kubectl(t, "get", "daemonsets,pods,configmaps,serviceaccounts,roles", "-A", "-o", "name")
		expectOnlyFirst(t, "the cluster's objects", objects, "service-proxy", "kube-proxy")
		for name, m := range s.machines {
			checkUnits(t, m)
			expectOnlyFirst(t, "the images of "+name, m.Run(t, onPath+"crictl images"), "flannel", "kube-proxy")
			expectOnlyFirst(t, "the rules of "+name, m.Run(t, "iptables-save"), "STAND-IN", "KUBE-SERVICES")
			expectOnlyFirst(t, "the ports of "+name, m.Run(t, "ss -ltn"), ":10250", ":10256")
		}
	})
}

// expectOnlyFirst demands that a listing has one word, which shows that it is the right listing, and lacks another.
func expectOnlyFirst(t *testing.T, what, listing, present, absent string) {
	t.Helper()
	if !strings.Contains(listing, present) || strings.Contains(listing, absent) {
		t.Errorf("%s should have %s and lack %s:\n%s", what, present, absent, listing)
	}
}
