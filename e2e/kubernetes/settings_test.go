package kubernetes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

// vipPod stands for kube-vip as a DaemonSet.
const vipPod = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: vip}
spec:
  selector: {matchLabels: {app: vip}}
  template:
    metadata: {labels: {app: vip}}
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{operator: Exists}]
      containers:
        - {name: vip, image: "docker.io/library/busybox:latest", command: [sleep, "86400"]}
`

// raiseEndpoint raises the address of kubernetes.endpoint once kube-vip could, in both its forms. As a static pod it
// takes admin.conf to the local API server. As a DaemonSet it has to run, and to reach the Service kubernetes.
const raiseEndpoint = `storage:
  files:
    - path: /etc/raise-endpoint
      mode: 0755
      contents:
        inline: |
          #!/bin/bash
          export KUBECONFIG=/etc/kubernetes/admin.conf KUBECACHEDIR=/run/raise-endpoint
          await() {
            until /usr/local/bin/kubectl --request-timeout=3s "$@" 2>/dev/null | grep -q .; do sleep 2; done
            echo "works: $*"
          }
          await --server=https://127.0.0.1:6443 --tls-server-name=kubernetes get leases --namespace=kube-system
          await --server=https://127.0.0.1:6443 get pods --selector=app=vip --field-selector=status.phase=Running
          await --server=https://10.233.0.1 get leases --namespace=kube-system
          ip address add 192.0.2.10/32 dev eth0
systemd:
  units:
    - name: raise-endpoint.service
      enabled: true
      contents: |
        [Service]
        ExecStart=/etc/raise-endpoint
        [Install]
        WantedBy=multi-user.target
`

// failOnce makes the first start of each unit that others require fail.
const failOnce = `systemd:
  units:
    - name: parbake-download.service
      dropins: &once
        - name: fail-once.conf
          contents: |
            [Service]
            ExecStartPre=/bin/sh -c 'test -e /run/%n.failed || ! touch /run/%n.failed'
    - {name: parbake-control-plane.service, dropins: *once}
`

func TestSettingsReachACluster(t *testing.T) {
	profile := strings.NewReplacer(
		"{name: cp1,", "{name: cp1, os: fcos, butane: [fail-once.bu, raise-endpoint.bu], host: {selinux: enforcing},",
		"{name: w1,", "{name: w1, osChannel: lts,",
	).Replace(parbake.Profile(t, "kubernetes"))
	s := newSite(t, profile, `
dns: {clusterOnHost: true}
labels: {node-role.kubernetes.io/demo: "yes", topology.kubernetes.io/zone: a}
kubernetes:
  endpoint: 192.0.2.10:6443
  manifests: [web.yaml, vip.yaml]
  maxPods: 50
  nodePortRange: 31000-31999
  extraArgs:
    apiServer: {audit-log-path: '/a $$b "c"'}
    kubelet: {provider-id: 'a "b" $HOME %n'}
`)
	s.WriteFile(t, "vip.yaml", []byte(vipPod))
	s.WriteFile(t, "raise-endpoint.bu", []byte(raiseEndpoint))
	s.WriteFile(t, "fail-once.bu", []byte(failOnce))
	root := s.UseIntermediateAuthorities(t, "kubernetes", "etcd", "front-proxy")
	s.build(t)
	s.administer(t)
	cp, w1, w2 := s.machines["cp1"], s.machines["w1"], s.machines["w2"]

	s.powerOn(t, "w2", "cp1", "w1")
	w1.Await(t, patience, `getent hosts outside.example`)
	// CoreDNS is far from up, and an outside name must not wait for it.
	w1.Run(t, `systemctl start network-online.target; resolvectl flush-caches; timeout 2 getent hosts outside.example`)
	cp.Await(t, patience, `journalctl -u raise-endpoint -o cat; ip -o address | grep -F 192.0.2.10/32`)
	s.awaitReady(t, "cp1", "w1", "w2")
	s.checkTraffic(t, "w1", "w2")
	s.checkTraffic(t, "w2", "w1")

	t.Run("units", func(t *testing.T) {
		for _, m := range s.machines {
			checkUnits(t, m)
			m.Expect(t, `systemctl is-active flannel-wait.service`, "active")
			m.Expect(t, `systemctl is-active docker.service || true`, "inactive")
			m.Expect(t, `
				cd /etc/systemd/system
				systemd-analyze verify --man=no kubelet.service $(ls -d parbake-* flannel-* | grep -v "[.]d$") 2>&1`,
				"")
		}
		cp.Run(t, onPath+`kubeadm config validate --config /etc/kubernetes/kubeadm-config.yaml`)
	})
	t.Run("settings arrive", func(t *testing.T) {
		s.await(t, is("node/cp1\nnode/w1\nnode/w2"),
			"get", "nodes", "-o", "name", "--selector=node-role.kubernetes.io/demo=yes,topology.kubernetes.io/zone=a")
		s.await(t, is("node/cp1"), "get", "nodes", "-o", "name", "--selector=node-role.kubernetes.io/control-plane")
		s.await(t, is("node-role.kubernetes.io/control-plane"),
			"get", "node", "cp1", "-o", "jsonpath={.spec.taints[*].key}")
		s.await(t, is(`50 a "b" $HOME %n`),
			"get", "node", "w1", "-o", "jsonpath={.status.capacity.pods} {.spec.providerID}")
		s.await(t, is("192.0.2.22"),
			"get", "node", "w2", "-o", `jsonpath={.metadata.annotations.flannel\.alpha\.coreos\.com/public-ip}`)
		cp.Expect(t, onPath+`
			crictl inspect "$(crictl ps -q --name kube-apiserver)" |
				jq -r '.info.runtimeSpec.process.args[]' |
				grep audit-log`,
			`--audit-log-path=/a $$b "c"`)
		s.kubectl(t, "create", "service", "nodeport", "ports", "--tcp=80")
		inRange := func(port string) bool { return strings.HasPrefix(port, "31") }
		s.await(t, inRange, "get", "service", "ports", "-o", "jsonpath={.spec.ports[0].nodePort}")
	})
	t.Run("Flatcar LTS runs containerd 1.7", func(t *testing.T) {
		s.await(t, has("containerd://1.7."),
			"get", "node", "w1", "-o", "jsonpath={.status.nodeInfo.containerRuntimeVersion}")
		s.checkKubeletAPI(t, "w1")
	})
	t.Run("the static pods may read their files under SELinux", func(t *testing.T) {
		s.await(t, is("spc_t spc_t spc_t"), "get", "pods", "--namespace=kube-system", "--selector=tier=control-plane",
			"-o", "jsonpath={.items[*].spec.securityContext.seLinuxOptions.type}")
	})
	t.Run("no certificate is dated by the machine's clock", func(t *testing.T) {
		cp.Expect(t, `cd /etc/kubernetes
			{
				for file in ssl/{apiserver*,front-proxy-client,kubelet-client}.crt; do
					openssl x509 -noout -startdate -in $file
				done
				for file in {admin,super-admin,controller-manager,scheduler}.conf; do
					awk '/client-certificate-data/ { print $2 }' $file | base64 -d | openssl x509 -noout -startdate
				done
			} | sort -u | wc -l`, "1")
	})
	t.Run("an authority's root vouches for the API server, and for no client", func(t *testing.T) {
		pod := s.webPod(t, "w2", ".metadata.name")
		s.await(t, has(strings.TrimSpace(string(root.CertPEM))),
			"exec", pod, "--", "cat", "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt")
		stranger := root.Issue(t, "system:kube-controller-manager")
		curl := []string{
			"--silent", "--insecure", "--noproxy", "*",
			"--output", "/dev/null", "--write-out", "%{http_code}",
			"--cert", s.WriteFile(t, "stranger.crt", stranger.CertPEM),
			"--key", s.WriteFile(t, "stranger.key", stranger.KeyPEM),
		}
		status := s.network.Run(t, "curl", append(curl, "https://192.0.2.11:6443/api/v1/secrets")...)
		if status != "401" {
			t.Errorf("the API server answers a stranger with %s", status)
		}
		if status, _ := s.network.Try("curl", append(curl, "https://192.0.2.11:2379/version")...); status != "000" {
			t.Errorf("etcd answers a stranger with %s", status)
		}
	})
	t.Run("secrets are encrypted at rest", func(t *testing.T) {
		s.kubectl(t, "create", "secret", "generic", "hidden", "--from-literal=word=swordfish")
		const stored = onPath + `parbake-etcdctl get /registry/secrets/default/hidden`
		cp.Expect(t, stored+` | grep -aoE 'swordfish|k8s:enc:secretbox'`, "k8s:enc:secretbox")
	})
	t.Run("a worker can act only as itself", func(t *testing.T) {
		const asWorker = onPath + `export KUBECONFIG=/etc/kubernetes/kubelet.conf` + "\n"
		w1.Expect(t, `grep -rl 'PRIVATE KEY' /etc/kubernetes /etc/ssl /etc/parbake /etc/flannel`,
			"/etc/kubernetes/ssl/kubelet-client.key")
		w1.Run(t, asWorker+`kubectl label node w1 own=yes`)
		w1.Expect(t, asWorker+`{ kubectl label node w2 other=yes 2>&1 || true; } | grep -o Forbidden`, "Forbidden")
		w1.Run(t, `openssl x509 -in /etc/kubernetes/ssl/kubelet-client.crt -checkend $((9 * 365 * 86400))`)
		cp.Run(t, `openssl x509 -in /etc/kubernetes/ssl/apiserver.crt -checkend $((9 * 365 * 86400))`)
		s.await(t, is(""),
			"get", "secrets", "--namespace=kube-system", "--field-selector=type=bootstrap.kubernetes.io/token",
			"-o", "jsonpath={.items[*].metadata.name}")
	})
	t.Run("resolver chain", func(t *testing.T) {
		service := s.kubectl(t, "get", "service", "web", "-o", "jsonpath={.spec.clusterIP}")
		for _, m := range s.machines {
			m.Await(t, 30*time.Second, `getent hosts web.default.svc.cluster.local | grep -w `+service)
			m.Run(t, `getent hosts outside.example`)
			// This is the file that CoreDNS forwards by.
			m.Expect(t, `grep ^nameserver /run/systemd/resolve/resolv.conf`, "nameserver 192.0.2.53")
			m.Expect(t, `journalctl -u parbake-resolver -o cat | grep -c restarting || true`, "0")
		}
		pod := s.webPod(t, "w2", ".metadata.name")
		s.await(t, has("192.0.2.2"), "exec", pod, "--", "timeout", "3", "nslookup", "-type=a", "outside.example.")
	})
	t.Run("a changed resolver reaches the kubelet and the controller manager", func(t *testing.T) {
		const (
			managerPod = `crictl pods -q --state ready --name kube-controller-manager`
			identities = onPath + `systemctl show -P InvocationID kubelet; ` + managerPod
		)
		kubelet, manager, _ := strings.Cut(cp.Run(t, identities), "\n")
		cp.Run(t, `resolvectl domain eth0 new.example`)
		cp.Await(t, time.Minute, `
			now=$(`+identities+`)
			[[ $now == *$'\n'?* && $now != *`+kubelet+`* && $now != *`+manager+`* ]]`)
		cp.Await(t, 30*time.Second,
			onPath+`grep new.example /var/lib/containerd/*/sandboxes/$(`+managerPod+`)/resolv.conf`)
		w2.Expect(t, `journalctl -u parbake-resolver -o cat | grep -c restarting || true`, "0")
	})
	t.Run("a reinstall that keeps /var brings the control plane back", func(t *testing.T) {
		cp.Run(t, "sync")
		cp.WipeAllButVar(t)
		cp.PowerOn(t)
		cp.Await(t, patience, addonsDone)
		const kubectl = onPath + `kubectl --kubeconfig /etc/kubernetes/super-admin.conf `
		cp.Expect(t, kubectl+`get secret hidden -o name`, "secret/hidden")
	})
}
