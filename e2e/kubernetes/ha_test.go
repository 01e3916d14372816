//go:build full

package kubernetes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

const threeVoters = onPath + `[[ $(parbake-etcdctl member list | grep -c 'started.*false$') == 3 ]] && parbake-etcdctl endpoint health --cluster`

func stage(name string) []byte {
	return []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: stage}, data: {name: " + name + "}}\n")
}

// newHASite is the profile with cp2 on the other system. Its control-plane nodes take pods too.
func newHASite(t *testing.T, overrides ...string) *site {
	profile := strings.NewReplacer("{name: cp2,", "{name: cp2, os: fcos,", "[control-plane, etcd]", "[control-plane, etcd, worker]").
		Replace(parbake.Profile(t, "kubernetes-ha"))
	s := newSite(t, profile, append(overrides, "kubernetes: {manifests: [web.yaml, stage.yaml]}")...)
	s.WriteFile(t, "stage.yaml", stage("first"))
	s.build(t)
	s.administer(t)
	return s
}

// step runs one stage of a scenario, and ends the test if that fails.
func step(t *testing.T, name string, run func()) {
	start := time.Now()
	run()
	if t.Failed() {
		t.Fatalf("failed: %s", name)
	}
	t.Logf("%s (%s)", name, time.Since(start).Round(time.Second))
}

func TestControlPlaneHeals(t *testing.T) {
	s := newHASite(t)
	all := []string{"cp1", "cp2", "cp3", "w1"}
	step(t, "the cluster forms", func() {
		s.powerOn(t, "cp3", "w1", "cp1", "cp2")
		s.awaitReady(t, all...)
		s.checkTraffic(t, "w1", "cp2")
		s.kubectl(t, "create", "configmap", "before", "--from-literal=kept=yes")
	})
	step(t, "with the first control-plane node killed, a new pod is scheduled and reachable", func() {
		s.machines["cp1"].PowerOff(t)
		s.context = "demo/cp2"
		// It must be w1, whose kubelet has to find another API server.
		s.kubectl(t, "run", "late", "--image=docker.io/library/busybox:latest", "--image-pull-policy=IfNotPresent",
			`--overrides={"spec": {"nodeSelector": {"kubernetes.io/hostname": "w1"}}}`, "--", "sh", "-c", "mkdir /www; echo late >/www/index.html; httpd -f -h /www")
		address := s.await(t, has("."), "get", "pod", "late", "-o", "jsonpath={.status.podIP}")
		s.fetch(t, "cp3", address, is("late"))
	})
	step(t, "wiped, it and a worker rejoin from the same configs", func() {
		for _, name := range []string{"cp1", "w1"} {
			s.machines[name].Wipe(t, s.nodes[name].Ignition)
			s.powerOn(t, name)
		}
		s.machines["cp1"].Await(t, patience, threeVoters)
		s.context = "demo/cp1"
		s.await(t, is("yes"), "get", "configmap", "before", "-o", "jsonpath={.data.kept}")
		s.machines["w1"].Await(t, patience, `systemctl is-active flannel-wait.service`)
		s.awaitReady(t, all...)
		s.checkTraffic(t, "w1", "cp1")
	})
	step(t, "the whole cluster loses power and comes back", func() {
		for _, name := range all {
			s.machines[name].Run(t, "sync")
			s.machines[name].PowerOff(t)
		}
		s.powerOn(t, all...)
		for _, name := range all {
			checkUnits(t, s.machines[name])
			s.machines[name].Expect(t, `journalctl -b -u parbake-resolver -o cat | grep -c restarting || true`, "0")
		}
		s.awaitReady(t, all...)
		s.checkTraffic(t, "w1", "cp2")
		s.await(t, is("yes"), "get", "configmap", "before", "-o", "jsonpath={.data.kept}")
	})
}
