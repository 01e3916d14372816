//go:build full

package kubernetes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const poolMachine = "spare-525400000031"

func TestAClusterLivesByApplyAlone(t *testing.T) {
	s := newOperatedSite(t, "kubernetes: {version: 1.33.4}", "etcd: {version: 3.5.30}")
	step(t, "the cluster forms, with one machine of a pool", func() { s.formWithPool(t) })
	load := s.startLoad(t)

	for _, e := range s.everydayEdits(t) {
		step(t, e.name, func() {
			e.make()
			s.apply(t)
			e.check()
		})
	}
	step(t, "a minor of Kubernetes, with its etcd", func() { s.checkUpgrade(t) })
	step(t, "a rotation of the authorities", func() { s.checkRotation(t, load) })
	step(t, "no write is lost, and nothing went unanswered", func() { load.finish(t) })
	step(t, "a second run does nothing", func() {
		s.operator.Expect(t, 0, "status")
		s.apply(t).ExpectOutput(t, "othing to do")
	})
	step(t, "each node equals a freshly booted one", func() { s.checkAsFresh(t) })
}

func (s *operatedSite) formWithPool(t *testing.T) {
	s.build(t)
	s.machines[poolMachine] = s.network.NewMachine(t, lab.Spec{
		Name: poolMachine, Shape: standin.Flatcar, MACs: []string{"52:54:00:00:00:31"},
		Ignition: s.nodes["spare"].Ignition,
	})
	s.form(t)
	const address = `jsonpath={.status.addresses[?(@.type=="InternalIP")].address}`
	s.learnHostKey(t, s.kubectl(t, "get", "node", poolMachine, "-o", address))
	s.operator.AwaitInOrder(t, patience)
}

func (s *operatedSite) checkUpgrade(t *testing.T) {
	s.Merge(t, "kubernetes: {version: 1.34.3}", "etcd: {version: 3.6.18}")
	s.apply(t).ExpectOutput(t, "w1: draining", "w1: rebooting")
	for _, name := range s.names() {
		s.await(t, is("v1.34.3"), "get", "node", name,
			"-o", "jsonpath={.status.nodeInfo.kubeletVersion} {.spec.unschedulable}")
	}
	for _, name := range planes {
		s.await(t, has(`"v1.34.3"`), "--context=demo/"+name, "get", "--raw=/version")
		s.machines[name].Run(t, onPath+`parbake-etcdctl endpoint status | grep -F ' 3.6.18,'`)
	}
	s.await(t, is("registry.k8s.io/kube-proxy:v1.34.3"),
		"get", "daemonset", "--namespace=kube-system", "kube-proxy", "-o", "jsonpath={..image}")
}

func (s *operatedSite) checkRotation(t *testing.T, load *load) {
	s.Run(t, "kubeconfig", parbake.File, "-o", "old-kubeconfig")
	oldToken := s.kubectl(t, "create", "token", "default", "--duration=24h")
	s.kubectl(t, "create", "secret", "generic", "before", "--from-literal=kept=yes")
	s.awaitTokenStatus(t, oldToken, "200")

	for range 3 {
		t.Log(s.operator.Expect(t, 0, "rotate").Output())
		s.operator.Expect(t, 1, "rotate").ExpectOutput(t, "apply")
		s.Run(t, "kubeconfig", parbake.File, "-o", "kubeconfig")
		load.useKubeconfig(t)
		s.apply(t)
	}

	s.awaitTokenStatus(t, oldToken, "401")
	for _, name := range planes {
		_, err := s.try("--kubeconfig="+s.Dir+"/old-kubeconfig", "--context=demo/"+name,
			"--insecure-skip-tls-verify", "get", "nodes")
		if err == nil || !strings.Contains(err.Error(), "logged in") {
			t.Errorf("%s answers the old administrator with: %v", name, err)
		}
	}
	s.await(t, is("yes"), "get", "secret", "before", "-o", "go-template={{base64decode .data.kept}}")
	s.checkKubeletAPI(t, poolMachine)
	// A new Service works only if CoreDNS and kube-proxy still hear from the API server.
	s.kubectl(t, "expose", "deployment", "shop", "--name=later", "--port=80")
	s.fetch(t, poolMachine, "later.default.svc.cluster.local", is("open"))
}

// checkAsFresh boots each machine from an empty disk and the file's config, and compares it with what it was.
func (s *operatedSite) checkAsFresh(t *testing.T) {
	s.build(t)
	for _, name := range s.names() {
		m := s.machines[name]
		applied := m.Inventory(t)
		if name == poolMachine {
			m.Wipe(t, s.nodes["spare"].Ignition)
		} else {
			m.Wipe(t, s.nodes[name].Ignition)
		}
		m.PowerOn(t)
		checkUnits(t, m)
		m.Await(t, patience, "test -e /etc/cni/net.d/10-flannel.conflist")
		if strings.HasPrefix(name, "cp") {
			m.Await(t, patience, etcdIsWhole)
		}
		fresh := m.Inventory(t)
		if name == poolMachine {
			// A pool's machine makes its own host key.
			for _, inventory := range []lab.Inventory{applied, fresh} {
				delete(inventory, "/etc/ssh/ssh_host_ed25519_key")
				delete(inventory, "/etc/ssh/ssh_host_ed25519_key.pub")
			}
		}
		applied.ExpectEqual(t, name, fresh)
	}
}

func TestApplyGuardsAKubernetesCluster(t *testing.T) {
	s := newOperatedSite(t, "pools: null")
	step(t, "the cluster forms", func() {
		s.build(t)
		s.form(t)
		s.operator.AwaitInOrder(t, patience)
	})
	step(t, "with a control-plane node down, no second one is touched", func() {
		s.machines["cp3"].PowerOff(t)
		s.Merge(t, "kubernetes: {extraArgs: {apiServer: {event-ttl: 30m}}}")
		before := s.machines["cp1"].Inventory(t)
		s.operator.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "cp3")
		s.machines["cp1"].Inventory(t).ExpectEqual(t, "cp1", before)

		s.Merge(t, "kubernetes: {extraArgs: null}")
		s.powerOn(t, "cp3")
		s.operator.AwaitInOrder(t, patience)
	})
	step(t, "a disruption budget stops a drain", func() {
		s.kubectl(t, "create", "deployment", "pinned", "--image=docker.io/library/busybox:latest", "--replicas=0",
			"--", "sleep", "1d")
		s.kubectl(t, "patch", "deployment", "pinned", `--patch={"spec": {"replicas": 1, "template": {"spec": `+
			`{"terminationGracePeriodSeconds": 0, "nodeSelector": {"kubernetes.io/hostname": "w1"}}}}}`)
		s.kubectl(t, "create", "poddisruptionbudget", "pinned", "--selector=app=pinned", "--min-available=1")
		s.kubectl(t, "rollout", "status", "--timeout=5s", "deployment/pinned")

		s.Merge(t, haNodes(`{name: w1, ip: 192.0.2.22/24, mac: "52:54:00:00:00:21"}`))
		s.operator.Expect(t, 1, "apply", "--yes", "--drain-timeout=10s").ExpectOutput(t, "pinned")
		s.await(t, is(""), "get", "node", "w1", "-o", "jsonpath={.spec.unschedulable}")
		s.kubectl(t, "delete", "deployment/pinned", "poddisruptionbudget/pinned")
	})
	step(t, "a worker is found through the API, and moves to its new address", func() {
		s.apply(t)
		s.await(t, has("192.0.2.22"), "get", "node", "w1", "-o", "jsonpath={.status.addresses}")
		s.checkTraffic(t, "w1", "cp2")
	})
	step(t, "nodes that leave the file leave Kubernetes and etcd, and stay away after a reboot", func() {
		s.Merge(t, "nodes: ["+haNode(1)+"]")
		s.operator.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "drops 3 of", "--force")
		s.apply(t, "--force")
		for _, name := range []string{"cp2", "cp3", "w1"} {
			s.machines[name].Reboot(t)
			s.machines[name].Await(t, patience, `[[ $(systemctl is-system-running || true) != starting ]]`)
			s.machines[name].Expect(t, "pgrep -xc 'kubelet|etcd|kube-apiserver' || true", "0")
		}
		s.context = "demo/cp1"
		s.await(t, is("cp1"), "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}")
		s.machines["cp1"].Expect(t, onPath+"parbake-etcdctl member list | wc -l", "1")
		s.operator.Expect(t, 0, "status")
	})
}

// haNodes returns the key nodes with the control plane of newHASite, and these workers.
func haNodes(workers ...string) string {
	return "nodes: [" + haNode(1) + haNode(2) + haNode(3) + strings.Join(workers, ", ") + "]"
}

func haNode(number int) string {
	system := map[int]string{1: "flatcar", 2: "fcos", 3: "flatcar"}[number]
	return fmt.Sprintf(`{name: cp%[1]d, os: %[2]s, ip: 192.0.2.1%[1]d/24, mac: "52:54:00:00:00:1%[1]d", `+
		"roles: [control-plane, etcd, worker]}, ", number, system)
}
