package cluster_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
)

func parse(t *testing.T, text string) *cluster.Cluster {
	t.Helper()
	c, problems := cluster.Parse("cluster.yaml", []byte(text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return c
}

func TestLaterLayersWin(t *testing.T) {
	c := parse(t, head+`labels: {a: cluster, b: cluster, c: cluster}
host: {modules: [rbd], sysctls: {vm.swappiness: 1}}
butane: cluster.bu
groups:
  one: {labels: {a: one, b: one}, host: {modules: [nfs]}, butane: [one.bu], arch: arm64}
  two: {labels: {b: two, c: null}, install: {butane: two.bu}}
nodes:
- name: layered
  groups: [one, two]
  butane: [own.bu]
  install: {butane: [own.bu]}
  host: {sysctls: {vm.swappiness: null}}
  arch: null
- {name: reversed, groups: [two, one], butane: null}
- {name: plain, roles: control-plane, ip: 192.0.2.11}
`)
	for name, want := range map[string]string{
		"layered":  "map[a:one b:two] [nfs] [cluster.bu one.bu own.bu] [two.bu own.bu] amd64 removed=true",
		"reversed": "map[a:one b:one] [nfs] [] [two.bu] arm64 removed=false",
		"plain":    "map[a:cluster b:cluster c:cluster] [rbd] [cluster.bu] [] amd64 removed=false",
	} {
		n := c.Node(name)
		removed := n.Host.Sysctls["vm.swappiness"] == nil
		got := fmt.Sprintf("%v %v %v %v %s removed=%t",
			n.Labels, n.Host.Modules, n.Butane, n.Install.Butane, n.Arch, removed)
		if got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
	for key, line := range map[string]int{
		"labels.a": 8,
		"labels.b": 9,
		"butane.0": 6,
		"butane.2": 13,
		"os":       3,
		"name":     11,
		"link.mtu": 0,
	} {
		if got := c.Node("layered").Source(key).Line; got != line {
			t.Errorf("%s is from line %d, want %d", key, got, line)
		}
	}
}

func TestRoles(t *testing.T) {
	stacked := parse(t, kubernetes+"- {name: w}")
	if server := stacked.Node("cp1"); !server.Has(cluster.RoleEtcd) {
		t.Errorf("the only control-plane node has the roles %v", server.Roles)
	}
	if worker := stacked.Node("w"); !slices.Equal(worker.Roles, []cluster.Role{cluster.RoleWorker}) {
		t.Errorf("a node that names no role has the roles %v", worker.Roles)
	}
	apart := parse(t, kubernetes+"- {name: e, roles: etcd, ip: 192.0.2.5}")
	if apart.Node("cp1").Has(cluster.RoleEtcd) {
		t.Error("the control plane carries etcd though another node has the role")
	}
}

func TestAFullPodNetworkIsAccepted(t *testing.T) {
	parse(t, docker+workers(62))
	parse(t, kubernetes+workers(63))
}

func FuzzParse(f *testing.F) {
	const oddShapes = kubernetes + `
groups: {a: &a {link: {bond: {}}}, b: {<<: *a}}
butane: a
flannel: []
kubernetes: 1
`
	for _, seed := range []string{kubernetes, docker, external, oddShapes} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, problems := cluster.Parse("absent/cluster.yaml", []byte(text))
		if (c == nil) != problems.HasErrors() {
			t.Errorf("got the cluster %v with the problems:\n%s", c, problems)
		}
		for _, p := range problems {
			if p.Line == 0 {
				t.Errorf("no position: %s", p)
			}
		}
	})
}

func ExampleLoad() {
	c, problems := cluster.Load("../../profiles/kubernetes.yaml")
	if err := problems.Err(); err != nil {
		fmt.Println(err)
		return
	}
	for _, n := range c.Nodes {
		fmt.Println(n.Name, n.OS, n.Address(), n.Roles)
	}
	// Output:
	// cp1 flatcar 192.0.2.11 [control-plane etcd]
	// w1 flatcar 192.0.2.21 [worker]
	// w2 fcos 192.0.2.22 [worker]
}
