//go:build full

package kubernetes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

const (
	threeVoters = onPath + `[[ $(parbake-etcdctl member list | grep -c 'started.*false$') == 3 ]] && parbake-etcdctl endpoint health --cluster`
	addonsDone  = `systemctl is-active parbake-addons.service`
)

func stage(name string) []byte {
	return []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: stage}, data: {name: " + name + "}}\n")
}

// newHASite is the profile with cp2 on the other system. Its control-plane nodes take pods too.
func newHASite(t *testing.T) *site {
	profile := strings.NewReplacer("{name: cp2,", "{name: cp2, os: fcos,", "[control-plane, etcd]", "[control-plane, etcd, worker]").
		Replace(parbake.Profile(t, "kubernetes-ha"))
	s := newSite(t, profile, "kubernetes: {manifests: [web.yaml, stage.yaml]}")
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

func TestRollingReimage(t *testing.T) {
	s := newHASite(t)
	planes := []string{"cp1", "cp2", "cp3"}
	tokens := []string{"get", "secrets", "--namespace=kube-system", "--field-selector=type=bootstrap.kubernetes.io/token", "-o", "jsonpath={.items[*].type}"}
	reimage := func(name string, config []byte) {
		s.machines[name].Wipe(t, config)
		s.powerOn(t, name)
		s.machines[name].Await(t, patience, threeVoters)
		s.machines[name].Await(t, patience, addonsDone)
	}
	expectNew := func() {
		s.await(t, is("second"), "get", "configmap", "stage", "-o", "jsonpath={.data.name}")
		s.await(t, has("4789"), "get", "configmap", "--namespace=kube-system", "kube-flannel-cfg", "-o", "yaml")
		s.await(t, has("event-ttl"), "get", "configmap", "--namespace=kube-system", "kubeadm-config", "-o", "yaml")
		s.await(t, has("maxPods: 60"), "get", "configmap", "--namespace=kube-system", "kubelet-config", "-o", "yaml")
		s.await(t, has("masqueradeAll: true"), "get", "configmap", "--namespace=kube-system", "kube-proxy", "-o", "yaml")
		s.await(t, is(""), tokens...)
	}

	step(t, "the cluster forms", func() {
		s.powerOn(t, planes...)
		s.awaitReady(t, planes...)
		s.machines["cp3"].Await(t, patience, addonsDone)
		s.await(t, is("bootstrap.kubernetes.io/token"), tokens...)
	})
	old := s.nodes["cp2"].Ignition
	s.WriteFile(t, "stage.yaml", stage("second"))
	s.Merge(t, `{pools: null, flannel: {port: 4789}, kubernetes: {maxPods: 60, extraArgs: {apiServer: {event-ttl: 30m}}, kubeProxy: {iptables: {masqueradeAll: true}}}}`)
	s.build(t)

	step(t, "the first new image brings the new add-ons", func() {
		reimage("cp1", s.nodes["cp1"].Ignition)
		expectNew()
	})
	step(t, "an older image does not revert them", func() {
		reimage("cp2", old)
		s.machines["cp2"].Run(t, `journalctl -u parbake-addons -o cat | grep 'a newer image'`)
		expectNew()
	})
	step(t, "after the roll, the overlay runs on the new port", func() {
		reimage("cp2", s.nodes["cp2"].Ignition)
		reimage("cp3", s.nodes["cp3"].Ignition)
		for _, name := range planes {
			s.machines[name].Await(t, patience, `ip -d link show flannel.1 | grep 'dstport 4789'`)
		}
		s.checkTraffic(t, "cp1", "cp3")
	})
}
