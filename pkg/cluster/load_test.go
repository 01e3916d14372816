package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
)

func parse(t *testing.T, path, text string) *cluster.Cluster {
	t.Helper()
	c, problems := cluster.Parse(path, []byte(text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return c
}

func TestLaterLayersWin(t *testing.T) {
	c := parse(t, "cluster.yaml", head+`labels: {a: cluster, b: cluster, c: cluster}
host: {modules: [rbd], sysctls: {vm.swappiness: 1}}
butane: cluster.bu
groups:
  one: {labels: {a: one, b: one}, host: {modules: [nfs]}, butane: [one.bu], arch: arm64}
  two: {labels: {b: two, c: null}, install: {butane: two.bu}}
nodes:
- {name: layered, groups: [one, two], butane: [own.bu], install: {butane: [own.bu]}, host: {sysctls: {vm.swappiness: null}}, arch: null}
- {name: reversed, groups: [two, one], butane: null}
- {name: plain, roles: control-plane, ip: 192.0.2.11}
`)
	for name, want := range map[string]string{
		"layered":  "map[a:one b:two] [nfs] [cluster.bu one.bu own.bu] [two.bu own.bu] amd64 removed=true",
		"reversed": "map[a:one b:one] [nfs] [] [two.bu] arm64 removed=false",
		"plain":    "map[a:cluster b:cluster c:cluster] [rbd] [cluster.bu] [] amd64 removed=false",
	} {
		n := c.Node(name)
		if got := fmt.Sprint(n.Labels, n.Host.Modules, n.Butane, n.Install.Butane) + fmt.Sprintf(" %s removed=%t", n.Arch, n.Host.Sysctls["vm.swappiness"] == nil); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
	for key, line := range map[string]int{"labels.a": 8, "labels.b": 9, "butane.0": 6, "butane.2": 11, "os": 3, "name": 11, "link.mtu": 0} {
		if got := c.Node("layered").Source(key).Line; got != line {
			t.Errorf("%s is from line %d, want %d", key, got, line)
		}
	}
}

func TestRoles(t *testing.T) {
	carried := parse(t, "cluster.yaml", kubernetes+"- {name: w}")
	if !carried.Node("cp1").Has(cluster.RoleEtcd) || !slices.Equal(carried.Node("w").Roles, []cluster.Role{cluster.RoleWorker}) {
		t.Errorf("roles are %v and %v", carried.Node("cp1").Roles, carried.Node("w").Roles)
	}
	if apart := parse(t, "cluster.yaml", kubernetes+"- {name: e, roles: etcd, ip: 192.0.2.5}"); apart.Node("cp1").Has(cluster.RoleEtcd) {
		t.Error("the control plane carries etcd though another node has the role")
	}
}

func TestAFullPodNetworkIsAccepted(t *testing.T) {
	parse(t, "cluster.yaml", docker+workers(62))
	parse(t, "cluster.yaml", kubernetes+workers(63))
}

func TestVersionsComeFromTheLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	lock := strings.TrimSuffix(path, "yaml") + "lock"
	if err := os.WriteFile(lock, []byte("version: 1\nversions: {kubernetes: 1.33.2, kubernetes-1.33: 1.33.1, etcd: 3.5.9, flannel: 9.0.0}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	const text = kubernetes + "- {name: minor, kubernetes: {version: 1.33}}\n- {name: named, kubernetes: {version: v1.33.5}}\n"
	versions := func(c *cluster.Cluster) string {
		return fmt.Sprint(c.Etcd.Version, c.Flannel.Version, c.Nodes[0].Kubernetes.Version, c.Nodes[1].Kubernetes.Version, c.Nodes[2].Kubernetes.Version)
	}
	c := parse(t, path, text)
	if got, want := versions(c), "3.5.9 9.0.0 1.33.2 1.33.1 1.33.5"; got != want {
		t.Errorf("before the upgrade: got %s, want %s", got, want)
	}
	if _, problems := c.Upgrade(); len(problems) > 0 {
		t.Fatal(problems)
	}
	if err := c.Lock.Save(); err != nil {
		t.Fatal(err)
	}
	if got, want := versions(parse(t, path, text)), "3.5.30 9.0.0 1.34.3 1.33.11 1.33.5"; got != want {
		t.Errorf("after the upgrade: got %s, want %s", got, want)
	}
}

func TestAFlannelThatHangsInTheLockWarnsUntilTheUpgrade(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("cluster.lock", []byte("version: 1\nversions: {flannel: 0.28.4}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, problems := cluster.Parse("cluster.yaml", []byte(kubernetes)); len(problems) > 0 {
		t.Errorf("a flannel that does not use etcd: %s", problems)
	}
	c, problems := cluster.Parse("cluster.yaml", []byte(docker))
	if got := problems.String(); !strings.HasPrefix(got, "cluster.lock:2:21: warning: versions.flannel: flannel 0.28.4") || !strings.Contains(got, "run parbake upgrade") {
		t.Errorf("got %q", got)
	}
	if _, problems := c.Upgrade(); len(problems) > 0 {
		t.Errorf("after the upgrade: %s", problems)
	}
}

func TestUpgradeNeverSkipsAMinorOrBreaksTheSkew(t *testing.T) {
	c := parse(t, "cluster.yaml", kubernetes)
	c.Lock.Versions["kubernetes"] = cluster.Version{Major: 1, Minor: 32, Patch: 4}
	if steps, _ := c.Upgrade(); fmt.Sprint(steps) != "[{kubernetes 1.32.4 1.33.11}]" {
		t.Errorf("got %v", steps)
	}
	c = parse(t, "cluster.yaml", strings.Replace(kubernetes, "name: cp1", "name: cp1, kubernetes: {version: 1.34.3}", 1)+"- {name: w}")
	c.Lock.Versions["kubernetes"] = cluster.Version{Major: 1, Minor: 35}
	if _, problems := c.Upgrade(); !strings.Contains(problems.String(), "newer than the control plane") {
		t.Errorf("got %q", problems)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{kubernetes, docker, external, kubernetes + "groups: {a: &a {link: {bond: {}}}, b: {<<: *a}}\nbutane: a\nflannel: []\nkubernetes: 1"} {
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
