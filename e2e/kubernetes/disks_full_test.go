//go:build full

package kubernetes_test

import "testing"

func TestANodeWithItsStateOnDisksIsReimaged(t *testing.T) {
	s := newSite(t, `version: 1
name: disks
os: fcos
link: {interface: eth0, gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes: {manifests: [web.yaml]}
disks:
  - {device: /dev/disk/by-id/etcd, mount: /var/lib/etcd}
  - {device: /dev/disk/by-id/kubelet, mount: /var/lib/kubelet}
  - {device: /dev/disk/by-id/containerd, mount: /var/lib/containerd}
nodes: [{name: a, roles: [control-plane, worker], ip: 192.0.2.11/24}]`)
	s.build(t)
	s.administer(t)
	m := s.machines["a"]
	for _, name := range []string{"etcd", "kubelet", "containerd"} {
		m.Attach(t, "/dev/disk/by-id/"+name, s.network.NewDataDisk(t))
	}
	m.PowerOn(t)
	s.awaitReady(t, "a")
	s.checkTraffic(t, "a", "a")
	s.kubectl(t, "create", "configmap", "mine", "--from-literal=data=kept")

	// A kubelet exits at the checkpoint of another policy.
	m.Run(t, `systemctl stop kubelet
		sed -i 's/"none"/"static"/' /var/lib/kubelet/cpu_manager_state
		grep static /var/lib/kubelet/cpu_manager_state
		sync --file-system /var/lib/{kubelet,containerd}`)
	m.Wipe(t, s.nodes["a"].Ignition)
	m.PowerOn(t)
	s.await(t, is(m.Run(t, "cat /proc/sys/kernel/random/boot_id")),
		"get", "node", "a", "-o", "jsonpath={.status.nodeInfo.bootID}")
	s.await(t, is("kept"), "get", "configmap", "mine", "-o", "jsonpath={.data.data}")
	s.checkTraffic(t, "a", "a")
	checkUnits(t, m)
}
