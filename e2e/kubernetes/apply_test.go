package kubernetes_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

// An operatedSite is a highly available cluster that its operator changes over SSH.
type operatedSite struct {
	*site
	operator *parbake.Operator
}

func newOperatedSite(t *testing.T, overrides ...string) *operatedSite {
	s := newHASite(t, overrides...)
	s.WriteFile(t, "shop.yaml", []byte(shop))
	s.Merge(t, "kubernetes: {manifests: [web.yaml, stage.yaml, shop.yaml]}")
	return &operatedSite{site: s, operator: parbake.NewOperator(t, s.Cluster, s.network)}
}

func (s *operatedSite) names() []string { return slices.Sorted(maps.Keys(s.machines)) }

func (s *operatedSite) form(t *testing.T) {
	s.administer(t)
	s.powerOn(t, s.names()...)
	s.awaitReady(t, s.names()...)
	s.await(t, is("first"), readStage...)
}

// learnHostKey puts a machine's own key into the operator's known_hosts, as a first login would.
func (s *operatedSite) learnHostKey(t *testing.T, address string) {
	s.network.Run(t, "ssh", "-F", s.operator.SSHConfig, "-o", "StrictHostKeyChecking=accept-new",
		"core@"+address, "true")
}

func (s *operatedSite) apply(t *testing.T, flags ...string) *parbake.Job {
	t.Helper()
	job := s.operator.Apply(t, append([]string{"--timeout=4m", "--parallel=2"}, flags...)...)
	t.Log(job.Output())
	return job
}

// An edit is one change of the cluster file, and the proof that the running cluster has it.
type edit struct {
	name  string
	make  func()
	check func()
}

// everydayEdits are those that no node reboots for.
func (s *operatedSite) everydayEdits(t *testing.T) []edit {
	onEach := func(script, want string) {
		for _, m := range s.machines {
			m.Expect(t, script, want)
		}
	}
	newConfig, newKey := s.operator.NewKey(t)
	return []edit{{
		name: "a new SSH key",
		make: func() {
			s.Merge(t, fmt.Sprintf("sshKeys: [%s, %s]", strconv.Quote(s.operator.PublicKey), strconv.Quote(newKey)))
		},
		check: func() {
			s.operator.SSHConfig = newConfig
			s.operator.Expect(t, 0, "status")
		},
	}, {
		name:  "a sysctl",
		make:  func() { s.Merge(t, `host: {sysctls: {net.core.somaxconn: "1234"}}`) },
		check: func() { onEach("cat /proc/sys/net/core/somaxconn", "1234") },
	}, {
		name: "a new resolver",
		make: func() { s.Merge(t, "dns: {nameservers: [192.0.2.2]}") },
		check: func() {
			onEach("grep nameserver /etc/resolv.conf", "nameserver 192.0.2.2")
			for _, name := range planes {
				s.machines[name].Expect(t,
					`grep nameserver /proc/$(pgrep -f '^kube-controller-manager')/root/etc/resolv.conf`,
					"nameserver 192.0.2.2")
			}
		},
	}, {
		name: "a kubelet setting",
		make: func() { s.Merge(t, "kubernetes: {maxPods: 77}") },
		check: func() {
			for _, name := range s.names() {
				s.await(t, is("77"), "get", "node", name, "-o", "jsonpath={.status.capacity.pods}")
			}
		},
	}, {
		name: "a label",
		make: func() { s.Merge(t, `labels: {example.com/tier: gold, node-role.kubernetes.io/shop: ""}`) },
		check: func() {
			for _, name := range s.names() {
				s.await(t, has(name),
					"get", "nodes", "-o", "name", "--selector=example.com/tier=gold,node-role.kubernetes.io/shop")
			}
		},
	}, {
		name: "a manifest",
		make: func() { s.WriteFile(t, "stage.yaml", stage("applied")) },
		check: func() {
			// apply has waited for it, so the first answer counts.
			if got := s.kubectl(t, readStage...); got != "applied" {
				t.Errorf("the ConfigMap has %q", got)
			}
		},
	}}
}

// checkKubeletThatDoesNotStart leaves the cluster and its file as they were.
func (s *operatedSite) checkKubeletThatDoesNotStart(t *testing.T) {
	// The kubelet refuses to reserve more than the machine has, which no check at build time can know.
	s.Merge(t, "kubernetes: {kubelet: {systemReserved: {memory: 900Ti}}}")
	before := s.machines["w1"].Inventory(t)
	job := s.operator.Expect(t, 1, "apply", "--yes", "--node=w1", "--timeout=20s")
	job.ExpectOutput(t, "kubelet", "revert")
	t.Log(job.Output())
	s.machines["w1"].Inventory(t).ExpectEqual(t, "w1", before)

	s.Merge(t, "kubernetes: {kubelet: {systemReserved: null}}")
	s.operator.AwaitInOrder(t, patience)
}
