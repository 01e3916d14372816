//go:build full

package kubernetes_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestPoolJoinsALateAPIServerThroughALoadBalancer(t *testing.T) {
	s := newSite(t, `
version: 1
name: demo
os: fcos
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes: {endpoint: "outside.example:8443", manifests: [web.yaml]}
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane]}
  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21", os: flatcar, taints: ["dedicated=db:NoSchedule"]}
pools:
  - {name: spot, maxNodes: 5, labels: {node-role.kubernetes.io/spot: ""}}
`)
	s.build(t)
	s.administer(t)
	s.context = "demo/cp1" // the test's own host has no resolver for the endpoint's name
	s.balance(t, lab.Services+":8443", "192.0.2.11:6443")
	names := []string{"spot-525400000031", "spot-525400000032"}
	for i, mac := range []string{"52:54:00:00:00:31", "52:54:00:00:00:32"} {
		spec := lab.Spec{Name: names[i], Shape: standin.FCOS, MACs: []string{mac}, Ignition: s.nodes["spot"].Ignition}
		s.machines[names[i]] = s.network.NewMachine(t, spec)
	}

	s.powerOn(t, names[0], "w1", names[1])
	time.Sleep(time.Minute)
	s.powerOn(t, "cp1")
	s.awaitReady(t, append(names, "cp1", "w1")...)
	s.checkTraffic(t, names[0], names[1])
	s.await(t, is(strings.Join(names, " ")),
		"get", "nodes", "--selector=node-role.kubernetes.io/spot", "-o", "jsonpath={.items[*].metadata.name}")
	s.await(t, is("dedicated=db"), "get", "node", "w1", "-o", "jsonpath={.spec.taints[*].key}={.spec.taints[*].value}")
	s.machines[names[0]].Expect(t, "uname -n", names[0])
	checkUnits(t, s.machines[names[0]])
}

// balance passes connections on, as a load balancer with one backend does.
func (s *site) balance(t *testing.T, front, back string) {
	listener := s.network.Listen(t, front)
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				server, err := s.network.DialContext(t.Context(), "tcp", back)
				if err != nil {
					client.Close()
					return
				}
				go pump(server, client)
				pump(client, server)
			}()
		}
	}()
}

func TestDualStackOnAnExternalEtcd(t *testing.T) {
	s := newSite(t, `
version: 1
name: demo
os: flatcar
network: {podsV6: "fd00:1::/56", nodePrefixV6: 64}
link: {gateway: [192.0.2.1, "2001:db8::1"]}
dns: {nameservers: [192.0.2.53]}
etcd:
  external: {endpoints: ["https://192.0.2.2:2379"], ca: ca.pem, cert: client.pem, key: {file: client.key}}
kubernetes: {proxyMode: nftables, manifests: [web.yaml]}
nodes:
  - {name: cp1, ip: [192.0.2.11/24, "2001:db8::11/64"], mac: "52:54:00:00:00:11", roles: [control-plane, worker]}
  - {name: w1, ip: [192.0.2.21/24, "2001:db8::21/64"], mac: "52:54:00:00:00:21", os: fcos}
`)
	authority := lab.NewAuthority(t)
	server, client := authority.Issue(t, "etcd"), authority.Issue(t, "kubernetes")
	s.WriteFile(t, "client.pem", client.CertPEM)
	s.WriteFile(t, "client.key", client.KeyPEM)
	s.network.Start(t, "etcd",
		"--data-dir", t.TempDir(),
		"--listen-client-urls", "https://192.0.2.2:2379",
		"--advertise-client-urls", "https://192.0.2.2:2379",
		"--client-cert-auth",
		"--trusted-ca-file", s.WriteFile(t, "ca.pem", authority.CertPEM),
		"--cert-file", s.WriteFile(t, "server.pem", server.CertPEM),
		"--key-file", s.WriteFile(t, "server.key", server.KeyPEM))
	s.build(t)
	s.administer(t)

	s.powerOn(t, "w1", "cp1")
	s.awaitReady(t, "cp1", "w1")
	s.checkTraffic(t, "w1", "cp1")
	s.fetch(t, "w1", "["+s.webPod(t, "cp1", ".status.podIPs[1].ip")+"]", is("cp1"))
	s.fetch(t, "cp1", "["+s.kubectl(t, "get", "service", "web", "-o", "jsonpath={.spec.clusterIPs[1]}")+"]", is("w1"))
	s.machines["cp1"].Run(t, `[[ ! -e /etc/systemd/system/etcd.service ]]; nft list table ip kube-proxy >/dev/null`)
	checkUnits(t, s.machines["w1"])
}

// Someone else's kubeadm forms a cluster on two prepared nodes, and brings the network plugin.
func TestPreparedNodesTakeKubeadm(t *testing.T) {
	s := newSite(t, `
version: 1
name: demo
os: flatcar
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
flannel: {mode: none}
kubernetes: {bootstrap: none, maxPods: 42, kubeProxy: null}
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane], groups: [small]}
  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21", os: fcos, labels: {rack: a}}
groups:
  small: {kubernetes: {maxPods: 17}}
`)
	s.build(t)
	s.powerOn(t, "cp1", "w1")
	cp, worker := s.machines["cp1"], s.machines["w1"]
	for _, m := range s.machines {
		checkUnits(t, m)
		m.Expect(t, `systemctl is-active kubelet.service flannel-wait.service || true`, "inactive\ninactive")
	}

	// The stand-in shares a kernel whose config and cgroups kubeadm's system check dislikes.
	const tolerant = ` --ignore-preflight-errors=SystemVerification >/tmp/kubeadm.log 2>&1 ||
		{ tail -n 20 /tmp/kubeadm.log; false; }`
	cp.Run(t, onPath+`cat >/tmp/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
controllerManager: {extraArgs: [{name: flex-volume-plugin-dir, value: /var/lib/kubelet/volumeplugins}]}
etcd:
  external:
    endpoints: [https://192.0.2.11:2379]
    caFile: /etc/kubernetes/ssl/etcd/ca.crt
    certFile: /etc/kubernetes/ssl/apiserver-etcd-client.crt
    keyFile: /etc/kubernetes/ssl/apiserver-etcd-client.key
END
kubeadm init --config /tmp/kubeadm.yaml --skip-phases=addon`+tolerant)
	worker.Run(t, onPath+cp.Run(t, onPath+`kubeadm token create --print-join-command`)+tolerant)
	// kubeadm join can return before the kubelet has registered its Node.
	const getWorker = onPath + `kubectl --kubeconfig /etc/kubernetes/admin.conf get node w1`
	cp.Await(t, patience, getWorker)
	cp.Expect(t, getWorker+` -o 'jsonpath={.metadata.labels.rack} {.status.capacity.pods}'`, "a 42")
	cp.Expect(t, strings.Replace(getWorker, "w1", "cp1", 1)+` -o 'jsonpath={.status.capacity.pods}'`, "17")
}

func TestFlannelAsAStaticPodUnderDocker(t *testing.T) {
	const node2 = "{name: node2, os: fcos, kubernetes: {kubelet: {healthzPort: 10299}},"
	profile := strings.Replace(parbake.Profile(t, "docker-overlay"), "{name: node2,", node2, 1)
	s := newSite(t, profile, "{flannel: {runAs: static-pod}, kubernetes: {kubeProxy: null}}")
	s.build(t)
	s.powerOn(t, "node1", "node2", "node3")
	first, second := s.machines["node1"], s.machines["node2"]
	for _, m := range []*lab.Machine{first, second} {
		m.Await(t, patience, `systemctl is-active docker.service`)
		m.Run(t, `[[ ! -e /etc/systemd/system/flanneld.service ]]`)
		m.Run(t, onPath+`[[ $(crictl pods -q --state ready --name flannel) ]]`)
		m.LoadBusybox(t)
		checkUnits(t, m)
	}
	const healthPorts = `ss -ltn | grep -oE ':(10248|10299)\b'`
	first.Expect(t, healthPorts, ":10248")
	second.Expect(t, healthPorts, ":10299")
	id := second.Run(t, `docker run -d busybox sleep 600`)
	address := second.Run(t, `docker inspect -f '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' `+id)
	first.Await(t, time.Minute, `docker run --rm busybox ping -c 1 -W 2 `+address)
}
