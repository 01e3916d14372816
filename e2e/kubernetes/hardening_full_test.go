//go:build full

package kubernetes_test

import (
	"fmt"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const (
	smallCluster = `
version: 1
name: demo
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes: {manifests: [web.yaml]}
pools: [{name: spot, maxNodes: 5, os: fcos}]
`
	hardened    = "kubernetes: {hardening: cis}"
	spotMachine = "spot-525400000031"

	// The static pods start one after the other, and kube-proxy and flannel after them.
	planeRuns = "pidof kube-apiserver && pidof kube-controller-manager && pidof kube-scheduler && " +
		"pidof flanneld && ss -Hltn | grep :10249"
)

// newSiteWithAPool returns a site whose machines include one of the pool.
func newSiteWithAPool(t *testing.T, overrides ...string) *site {
	s := newSite(t, smallCluster, overrides...)
	s.build(t)
	s.administer(t)
	s.machines[spotMachine] = s.network.NewMachine(t, lab.Spec{
		Name: spotMachine, Shape: standin.FCOS, MACs: []string{"52:54:00:00:00:31"}, Ignition: s.nodes["spot"].Ignition,
	})
	return s
}

func TestHardenedClusterWithAPool(t *testing.T) {
	s := newSiteWithAPool(t, hardened, `
os: flatcar
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd]}
  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}`)
	cp1 := s.machines["cp1"]
	checkAllControls := func() {
		checkControls(t, cp1, controlPlaneControls, etcdControls, kubeletControls)
		checkControls(t, s.machines["w1"], kubeletControls)
		checkControls(t, s.machines[spotMachine], kubeletControls)
	}

	step(t, "the cluster forms, and the API server reaches both kinds of kubelet", func() {
		s.powerOn(t, "cp1", "w1", spotMachine)
		s.awaitReady(t, "cp1", "w1", spotMachine)
		s.checkTraffic(t, spotMachine, "w1")
		s.checkKubeletAPI(t, "w1")
		s.checkKubeletAPI(t, spotMachine)
	})
	step(t, "it meets the controls", func() {
		checkAllControls()
		s.checkSecretsAreEncrypted(t, "cp1")
		s.checkAdmission(t)
		s.checkAnonymous(t, "cp1")
	})
	step(t, "a node gets no certificate for another's address", func() {
		s.requestServingCertificate(t, "w1", "own", "DNS:w1,IP:192.0.2.21")
		s.requestServingCertificate(t, "w1", "api", "DNS:w1,IP:192.0.2.11")
		s.requestServingCertificate(t, "w1", "other", "DNS:w1,IP:192.0.2.99")
		const said = "journalctl -u parbake-kubelet-certs -o cat | grep "
		cp1.Await(t, patience, said+"'not approving api of system:node:w1: 192.0.2.11 belongs to the API server'")
		cp1.Await(t, patience, said+"'not approving other of system:node:w1: its Node does not have 192.0.2.99'")
		s.await(t, is("api: other: own:Approved"), "get", "csr", "api", "other", "own",
			"-o", "jsonpath={range .items[*]}{.metadata.name}:{.status.conditions[*].type} {end}")
	})
	step(t, "etcd starts from a snapshot that root restores, and the controls outlast a reboot", func() {
		cp1.Run(t, onPath+"parbake-etcdctl snapshot save /var/snapshot.db && parbake-etcd-restore /var/snapshot.db")
		cp1.Reboot(t)
		cp1.Await(t, patience, planeRuns)
		s.checkKubeletAPI(t, spotMachine)
		checkAllControls()
		for _, m := range s.machines {
			checkUnits(t, m)
		}
	})
}

func TestHardenedNodeOfTheOldestMinor(t *testing.T) {
	s := newSite(t, smallCluster, hardened, `
os: fcos
pools: null
kubernetes: {version: 1.33.4}
nodes: [{name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd, worker]}]`)
	s.build(t)
	s.administer(t)

	s.powerOn(t, "cp1")
	s.checkTraffic(t, "cp1", "cp1")
	s.checkKubeletAPI(t, "cp1")
	checkControls(t, s.machines["cp1"], controlPlaneControls, etcdControls, kubeletControls)
	s.checkAdmission(t)
	s.checkAnonymous(t, "cp1")
	checkUnits(t, s.machines["cp1"])
}

// requestServingCertificate asks as a node's kubelet would, for names of the test's choice.
func (s *site) requestServingCertificate(t *testing.T, node, request, names string) {
	t.Helper()
	s.machines[node].Run(t, onPath+fmt.Sprintf(`
		text=$(openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout /tmp/request.key \
			-subj /O=system:nodes/CN=system:node:%s -addext subjectAltName=%s | base64 -w0)
		kubectl --kubeconfig /etc/kubernetes/kubelet.conf create --validate=false --filename - <<-END
			apiVersion: certificates.k8s.io/v1
			kind: CertificateSigningRequest
			metadata: {name: %s}
			spec: {signerName: kubernetes.io/kubelet-serving, usages: [digital signature, server auth], request: $text}
		END`,
		node, names, request))
}

// The steps are those of "Turn it on in a running cluster" in docs/hardening.md. The pool's machine is left behind.
func TestHardeningARunningCluster(t *testing.T) {
	s := newSiteWithAPool(t, `
os: fcos
nodes:
  - {name: e1, ip: 192.0.2.5/24, mac: "52:54:00:00:00:05", roles: [etcd]}
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane]}
  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}`)
	reimage := func(name string) {
		s.machines[name].Wipe(t, s.nodes[name].Ignition)
		s.powerOn(t, name)
		bootID := s.machines[name].Run(t, "cat /proc/sys/kernel/random/boot_id")
		s.await(t, is(bootID), "get", "node", name, "-o", "jsonpath={.status.nodeInfo.bootID}")
	}

	step(t, "a cluster forms without hardening", func() {
		s.powerOn(t, "e1", "cp1", "w1", spotMachine)
		s.awaitReady(t, "cp1", "w1", spotMachine)
		s.checkKubeletAPI(t, "w1")
	})
	step(t, "a hardened control plane that trusts any kubelet reaches the old ones", func() {
		s.Merge(t, hardened, `kubernetes: {extraArgs: {apiServer: {kubelet-certificate-authority: ""}}}`)
		s.build(t)
		reimage("cp1")
		s.checkKubeletAPI(t, "w1")
		reimage("w1")
		s.checkKubeletAPI(t, "w1")
	})
	step(t, "once it verifies them, it refuses the kubelet that was left behind", func() {
		s.Merge(t, "kubernetes: {extraArgs: null}")
		s.build(t)
		reimage("cp1")
		s.checkKubeletAPI(t, "w1")
		s.expectRefusal(t, "failed to verify certificate", "logs", s.webPod(t, spotMachine, ".metadata.name"))
		s.machines["cp1"].Await(t, patience, planeRuns)
		checkControls(t, s.machines["cp1"], controlPlaneControls)
		checkControls(t, s.machines["w1"], kubeletControls)
	})
}
