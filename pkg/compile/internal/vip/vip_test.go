package vip_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/compile/internal/vip"
)

const (
	head = "os: flatcar\nkubernetes: {vip: 192.0.2.10, endpoint: k8s.example}\n"
	cp1  = "- {name: cp1, roles: [control-plane], ip: 192.0.2.11}\n"
	cp2  = "- {name: cp2, roles: [control-plane], ip: 192.0.2.12}\n"
	cp3  = "- {name: cp3, roles: [control-plane], ip: 192.0.2.13}\n"
	e1   = "- {name: e1, roles: [etcd], ip: 192.0.2.14}\n"
)

func TestOnlyTheControlPlaneTakesPart(t *testing.T) {
	absent := map[string]string{"/etc/systemd/system/parbake-vip.service": ""}
	plantest.Run(t, vip.Add, map[string]plantest.Case{
		"a worker": {Cluster: head + "nodes:\n- {name: w1}\n" + cp1, Lacks: absent},
		"no vip":   {Cluster: "os: flatcar\nnodes:\n" + cp1, Lacks: absent},
		"a control-plane node": {
			Cluster: head + "nodes:\n" + cp1,
			Has:     map[string]string{"/etc/parbake/vip.env": "/parbake/test/vip/192.0.2.10"},
		},
	})
}

func TestEtcdctlComesWithOrWithoutAMember(t *testing.T) {
	for _, rest := range []string{"", e1, "etcd: {external: {endpoints: ['http://etcd.example:2379']}}"} {
		p := plantest.New(t, head+"nodes:\n"+cp1+rest)
		etcd.Add(p)
		vip.Add(p)
		if len(p.Downloads) != 1 || !slices.Contains(p.Programs(p.Downloads[0].Download), "/opt/bin/etcdctl") {
			t.Errorf("with %q, the downloads are %v", rest, p.Downloads)
		}
	}
}

func TestWhatTheAddressChangesElsewhere(t *testing.T) {
	const (
		certificate = "/etc/kubernetes/ssl/apiserver.crt"
		kubeadm     = "/etc/kubernetes/kubeadm-config.yaml"
	)
	for _, test := range []struct{ nodes, path, want string }{
		{cp1, certificate, " 192.0.2.10 "},
		{cp1, certificate, " control-plane.test.internal "},
		{cp1 + cp2 + cp3, kubeadm, "endpoints:\n    - https://127.0.0.1:2379\n    keyFile"},
		{cp1 + cp2 + e1, kubeadm, "endpoints:\n    - https://192.0.2.14:2379\n    keyFile"},
		{cp1 + cp2 + cp3, "/etc/etcd/etcd.env", plan.Env("ETCD_ELECTION_TIMEOUT", "1000")},
	} {
		p := plantest.New(t, head+"nodes:\n"+test.nodes)
		etcd.Add(p)
		controlplane.Add(p)
		hasText := func(item *plan.Item) bool {
			return item.Path == test.path && strings.Contains(item.Contents, test.want)
		}
		if !slices.ContainsFunc(p.Items, hasText) {
			t.Errorf("%s lacks %q for:\n%s", test.path, test.want, test.nodes)
		}
	}
}
