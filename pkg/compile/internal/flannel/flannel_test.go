package flannel_test

import (
	"slices"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const dockerHost = "os: flatcar\nnodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]\n"

func TestAdd(t *testing.T) {
	const (
		unit = "/etc/systemd/system/flanneld.service"
		pod  = "/etc/kubernetes/manifests/flannel-pod.manifest"
		key  = "/etc/flannel/certs/key.pem"
	)
	plantest.Run(t, flannel.Add, map[string]plantest.Case{
		"a pattern stays text in the unit": {
			Cluster: dockerHost + `flannel: {mode: docker, interfaceRegex: '^192\.0|%n "$HOME"$'}`,
			Has:     map[string]string{unit: `"--iface-regex=^192\\.0|%%n \"$$HOME\"$$"`},
			Private: []string{key},
		},
		"a pattern stays text in the pod": {
			Cluster: dockerHost + `
flannel: {mode: docker, runAs: static-pod, interfaceRegex: '^192\.0|$(HOME)"@VOLUMES@'}`,
			Has:     map[string]string{pod: `"--iface-regex=^192\\.0|$$(HOME)\"@VOLUMES@"`},
			Lacks:   map[string]string{unit: ""},
			Private: []string{key},
		},
		"an etcd without TLS": {
			Cluster: "os: fcos\n" +
				"flannel: {mode: docker}\n" +
				"etcd: {external: {endpoints: ['http://etcd.example:2379']}}\n" +
				"pools: [{name: p}]",
			Lacks: map[string]string{unit: "--etcd-cafile", key: ""},
		},
		"the DaemonSet runs flanneld in cni mode": {
			Cluster: "os: fcos\nnodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]",
			Has:     map[string]string{"/etc/systemd/system/flannel-wait.service": "WAIT_SECONDS=600"},
			Lacks:   map[string]string{unit: "", key: ""},
		},
	})
}

func TestLinkFlags(t *testing.T) {
	for node, want := range map[string][]string{
		"{name: w}":                 nil,
		"{name: w, ip: 192.0.2.21}": {"--iface=192.0.2.21"},
		"{name: w, ip: 192.0.2.21, accessIP: 203.0.113.21}":     {"--iface=192.0.2.21", "--public-ip=203.0.113.21"},
		"{name: w, ip: 192.0.2.21, flannel: {interface: eth1}}": {"--iface=eth1"},
		"{name: w, link: {interface: eno1, vlan: 7}}":           {"--iface=vlan7"},
	} {
		p := plantest.New(t, "os: flatcar\nnodes: ["+node+", {name: cp, roles: [control-plane], ip: 192.0.2.11}]")
		if got := flannel.LinkFlags(p); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", node, got, want)
		}
	}
}

func TestNetworkConfig(t *testing.T) {
	const network = `{"Network":"10.233.64.0/18","SubnetLen":24,"Backend":`
	for settings, want := range map[string]string{
		"directRouting: true":            `{"Type":"vxlan","VNI":1,"Port":8472,"DirectRouting":true}}`,
		"backend: host-gw":               `{"Type":"host-gw"}}`,
		"backend: wireguard, port: 5000": `{"Type":"wireguard","ListenPort":5000}}`,
	} {
		p := plantest.New(t, dockerHost+"flannel: {mode: docker, "+settings+"}")
		if got := flannel.NetworkConfig(p.Cluster); got != network+want {
			t.Errorf("%s: got %s, want %s", settings, got, network+want)
		}
	}
}
