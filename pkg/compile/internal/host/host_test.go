package host_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

func TestAdd(t *testing.T) {
	const (
		sysctls    = "/etc/sysctl.d/90-parbake.conf"
		modules    = "/etc/modules-load.d/parbake.conf"
		keepHosts  = "/etc/systemd/system/setup-oem.service.d/parbake-hosts.conf"
		kubernetes = "nodes: [{name: w}, {name: cp, roles: [control-plane], ip: 192.0.2.11}]\n"
	)
	plantest.Run(t, host.Add, map[string]plantest.Case{
		"a sysctl with slashes replaces the one with dots": {
			Cluster: kubernetes + "os: flatcar\n" +
				"host: {sysctls: {kernel/panic: 30, net/ipv4/conf/eth0.10/rp_filter: 2}}",
			Has:   map[string]string{sysctls: "net.ipv4.conf.eth0/10.rp_filter = 2\n"},
			Lacks: map[string]string{sysctls: "kernel.panic = 10"},
		},
		"null removes a sysctl": {
			Cluster: kubernetes + "os: flatcar\nhost: {sysctls: {kernel.panic: null}}",
			Lacks:   map[string]string{sysctls: "kernel.panic ="},
		},
		"modules follow the backend and the proxy mode, once each": {
			Cluster: kubernetes + "os: fcos\n" +
				"flannel: {backend: wireguard}\n" +
				"kubernetes: {proxyMode: nftables}\n" +
				"host: {modules: [overlay, rbd]}",
			Has: map[string]string{modules: "br_netfilter\noverlay\nwireguard\nnf_tables\nrbd\n"},
		},
		"a node with only etcd has no bridge": {
			Cluster: "os: flatcar\n" +
				"nodes: [{name: e, roles: [etcd], ip: 192.0.2.10}, {name: cp, roles: [control-plane], ip: 192.0.2.11}]",
			Lacks: map[string]string{sysctls: "bridge", modules: "", "/etc/hosts": "", "/etc/kubernetes": ""},
		},
		"the control plane shares a name": {
			Cluster: kubernetes + "os: flatcar\n" +
				"host: {hosts: {b.example: [192.0.2.2, 192.0.2.3], a.example: 192.0.2.1}}",
			Has: map[string]string{
				"/etc/hosts": "192.0.2.1 a.example\n192.0.2.2 b.example\n192.0.2.3 b.example\n" +
					"192.0.2.11 control-plane.test.internal\n",
			},
		},
		"an endpoint needs no hosts file": {
			Cluster: kubernetes + "os: flatcar\nkubernetes: {endpoint: 'k8s.example:6443'}",
			Lacks:   map[string]string{"/etc/hosts": "", keepHosts: ""},
		},
		"the hosts file survives GCP's image": {
			Cluster: kubernetes + "os: flatcar",
			Has:     map[string]string{keepHosts: "ReadOnlyPaths=/etc/hosts\n"},
		},
		"a node with the resolver's link lists its own name": {
			Cluster: "os: fcos\n" +
				"dns: {clusterOnHost: true}\n" +
				"nodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]",
			Has:   map[string]string{"/etc/hosts": "192.0.2.11 cp\n"},
			Lacks: map[string]string{keepHosts: ""},
		},
		"the time service of every Flatcar image has the servers": {
			Cluster: kubernetes + "os: flatcar\nhost: {ntp: [a.example, b.example]}",
			Has: map[string]string{
				"/etc/systemd/timesyncd.conf.d/parbake.conf": "NTP=a.example b.example\n",
				"/etc/ntp.conf":           "server a.example iburst\nserver b.example iburst\n",
				"/etc/chrony/chrony.conf": "server a.example iburst\nserver b.example iburst\n",
			},
		},
		"no node reboots by default": {
			Cluster: kubernetes + "os: fcos",
			Has: map[string]string{
				"/etc/zincati/config.d/90-parbake.toml": "enabled = false",
				"/etc/selinux/config":                   "SELINUX=permissive",
			},
		},
		"the system's own policies need no file": {
			Cluster: kubernetes + "os: fcos\n" +
				"host: {updates: reboot, selinux: enforcing}\n" +
				"kubernetes: {kubelet: {failSwapOn: false}}",
			Lacks: map[string]string{
				"/etc/zincati/config.d/90-parbake.toml": "",
				"/etc/selinux/config":                   "",
				"/etc/systemd/system/swap.target":       "",
			},
		},
		"skip": {
			Cluster: kubernetes + "os: flatcar\n" +
				"host: {timezone: Asia/Tokyo, ntp: [time.example]}\n" +
				"skip: [hostname, time, updates]",
			Lacks: map[string]string{
				"/etc/hostname":  "",
				"/etc/localtime": "",
				"/etc/systemd/timesyncd.conf.d/parbake.conf": "",
				"/etc/flatcar/update.conf":                   "",
			},
		},
	})
}

func TestSkippedUsersOwnNothing(t *testing.T) {
	p := plantest.New(t, "os: flatcar\nskip: [users]\nnodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]")
	host.Add(p)
	if p.Has("user:kube") {
		t.Error("the account kube is made")
	}
	for _, item := range p.Items {
		if item.User != "" {
			t.Errorf("%s belongs to %s", item.Path, item.User)
		}
	}
}
