//go:build full

package kubernetes_test

import (
	"strings"
	"testing"
)

const onePlane = `
version: 1
name: demo
os: flatcar
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes: {manifests: [web.yaml, stage.yaml]}
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd, worker]}
`

// These are the steps of "Re-image the only member" in docs/etcd.md.
func TestTheOnlyControlPlaneNodeIsReimaged(t *testing.T) {
	const worker = `  - {name: w1, ip: 192.0.2.21/24, mac: "52:54:00:00:00:21"}`
	s := newSite(t, strings.Replace(onePlane, ", worker]", "]", 1)+worker)
	s.WriteFile(t, "stage.yaml", stage("first"))
	s.build(t)
	s.administer(t)
	cp1, w1 := s.machines["cp1"], s.machines["w1"]
	backup := s.network.ServeStore(t).URL + "backup.db"
	const webContainer = onPath + `crictl ps --quiet --name '^web$' | grep .`
	const restore = onPath + `parbake-etcd-restore /var/backup.db`

	s.powerOn(t, "cp1", "w1")
	before := w1.Await(t, patience, webContainer)
	cp1.Await(t, patience, addonsDone)
	s.kubectl(t, "create", "secret", "generic", "before", "--from-literal=kept=yes")
	cp1.Run(t, onPath+`
		parbake-etcdctl snapshot save /var/backup.db
		curl --silent --fail --upload-file /var/backup.db `+backup)

	step(t, "the new image founds no cluster", func() {
		s.Merge(t, "etcd: {awaitRestore: true}")
		s.WriteFile(t, "stage.yaml", stage("second"))
		s.build(t)
		cp1.Wipe(t, s.nodes["cp1"].Ignition)
		cp1.PowerOn(t)
		cp1.Await(t, patience, `systemctl show -P StatusText etcd | grep parbake-etcd-restore`)
		cp1.Expect(t, `sleep 5; ls /var/lib/etcd /etc/kubernetes/manifests | xargs`,
			"/etc/kubernetes/manifests: /var/lib/etcd: bootstrap")
	})
	step(t, "the restore brings the objects back, with the new add-ons", func() {
		cp1.Run(t, `curl --silent --fail --output /var/backup.db `+backup+"\n"+restore)
		s.await(t, is("yes"), "get", "secret", "before", "-o", "go-template={{base64decode .data.kept}}")
		s.await(t, is("second"), readStage...)
		s.checkKubeletAPI(t, "w1")
	})
	step(t, "a restore on the running node gets the new add-ons too", func() {
		s.kubectl(t, "create", "configmap", "later")
		cp1.Run(t, restore)
		s.await(t, is(""), "get", "configmap", "later", "--ignore-not-found", "-o", "name")
		s.await(t, is("second"), readStage...)
	})
	w1.Expect(t, webContainer, before)
}
