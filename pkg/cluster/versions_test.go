package cluster_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// withLock moves the test to an empty folder with a lock of these versions.
func withLock(t *testing.T, versions string) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("cluster.lock", []byte("version: 1\nversions: {"+versions+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

// controlPlaneAt is a cluster file whose control-plane node names its own version of Kubernetes.
func controlPlaneAt(version string) string {
	return strings.Replace(kubernetes, "name: cp1", "name: cp1, kubernetes: {version: "+version+"}", 1)
}

// load accepts warnings and notes.
func load(t *testing.T, text string) (*cluster.Cluster, diag.List) {
	t.Helper()
	c, problems := cluster.Parse("cluster.yaml", []byte(text))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return c, problems
}

func TestVersionsComeFromTheLock(t *testing.T) {
	withLock(t, "kubernetes: 1.33.2, kubernetes-1.33: 1.33.1, etcd: 3.5.9, flannel: 9.0.0")
	const text = kubernetes + `
- {name: minor, kubernetes: {version: 1.33}}
- {name: named, kubernetes: {version: v1.33.5}}
`
	versions := func(c *cluster.Cluster) string {
		return fmt.Sprint(c.Etcd.Version, c.Flannel.Version,
			c.Nodes[0].Kubernetes.Version, c.Nodes[1].Kubernetes.Version, c.Nodes[2].Kubernetes.Version)
	}
	c, _ := load(t, text)
	if got, want := versions(c), "3.5.9 9.0.0 1.33.2 1.33.1 1.33.5"; got != want {
		t.Errorf("before the upgrade: got %s, want %s", got, want)
	}
	if _, problems := c.Upgrade(); problems.HasErrors() {
		t.Fatal(problems)
	}
	if err := c.Lock.Save(); err != nil {
		t.Fatal(err)
	}
	c, _ = load(t, text)
	if got, want := versions(c), "3.5.37 9.0.0 1.34.13 1.33.13 1.33.5"; got != want {
		t.Errorf("after the upgrade: got %s, want %s", got, want)
	}
}

func TestUpgradeTakesOneMinorAtATime(t *testing.T) {
	withLock(t, "kubernetes: 1.33.2, etcd: 3.5.21")
	c, _ := load(t, kubernetes)
	for _, want := range []string{
		"[{etcd 3.5.21 3.5.37} {kubernetes 1.33.2 1.34.13}]",
		"[{etcd 3.5.37 3.6.18} {kubernetes 1.34.13 1.35.12}]",
		"[{etcd 3.6.18 3.7.5} {kubernetes 1.35.12 1.36.8}]",
		"[{kubernetes 1.36.8 1.37.3}]",
		"[]",
	} {
		if steps, problems := c.Upgrade(); fmt.Sprint(steps) != want || problems.HasErrors() {
			t.Errorf("got %v, want %s\n%s", steps, want, problems)
		}
	}
}

func TestUpgradeNeverBreaksTheSkew(t *testing.T) {
	withLock(t, "kubernetes: 1.36.1")
	c, _ := load(t, controlPlaneAt("1.36.3")+"- {name: w}")
	if _, problems := c.Upgrade(); !strings.Contains(problems.String(), "newer than the control plane") {
		t.Errorf("got %q", problems)
	}
}

// A file that names an older release for some nodes must not be refused because the default has moved on.
func TestTheDefaultFitsTheVersionsThatAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		kubernetes + "- {name: w}":                                "1.37.3",
		kubernetes + "- {name: w, kubernetes: {version: 1.33.1}}": "1.36.8",
		controlPlaneAt("1.34.3") + "- {name: w}":                  "1.34.13",
	} {
		if c, _ := load(t, text); c.Lock.Versions["kubernetes"].String() != want {
			t.Errorf("got %s, want %s for:\n%s", c.Lock.Versions["kubernetes"], want, text)
		}
	}
}

func TestAdviceOnVersionsInTheLock(t *testing.T) {
	for _, test := range []struct{ versions, text, want string }{
		{versions: "flannel: 0.28.4", text: kubernetes},
		{versions: "etcd: 3.5.26", text: kubernetes},
		{versions: "kubernetes: 1.36.1", text: kubernetes},
		{
			versions: "flannel: 0.28.4",
			text:     docker,
			want:     "cluster.lock:2:21: warning: versions.flannel: flannel 0.28.4 stops learning",
		},
		{
			versions: "etcd: 3.5.25",
			text:     kubernetes,
			want:     "cluster.lock:2:18: note: versions.etcd: etcd 3.5.25 cannot safely be upgraded",
		},
		{
			versions: "kubernetes: 1.35.4",
			text:     kubernetes,
			want:     "cluster.lock:2:24: note: versions.kubernetes: Kubernetes 1.35 gets no fixes after 2027-02-28",
		},
	} {
		withLock(t, test.versions)
		c, problems := load(t, test.text)
		got := problems.String()
		if !strings.HasPrefix(got, test.want) || strings.Contains(got, "run parbake upgrade") != (test.want != "") {
			t.Errorf("%s: got %q, want %q", test.versions, got, test.want)
		}
		if _, problems := c.Upgrade(); len(problems) > 0 {
			t.Errorf("%s: after the upgrade: %s", test.versions, problems)
		}
	}
}

func TestAVersionThatManyNodesTakeFromTheLockIsWarnedOfOnce(t *testing.T) {
	withLock(t, "kubernetes: 1.38.0")
	_, problems := load(t, kubernetes+workers(3))
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "newer than 1.37") {
		t.Errorf("got:\n%s", problems)
	}
}

func TestFlatcarLTSWarnsOfAKubernetesThatNeedsContainerd2(t *testing.T) {
	for version, want := range map[string]bool{"1.37.3": false, "1.38.0": true} {
		_, problems := load(t, kubernetes+"osChannel: lts\nkubernetes: {version: "+version+"}")
		if strings.Contains(problems.String(), "containerd 1.7") != want {
			t.Errorf("%s: got %q", version, problems)
		}
	}
}

func TestASiteWithMirrorsIsToldOfFlannelsRegistry(t *testing.T) {
	const mirrors = "artifacts: {registries: {docker.io: &m {mirror: 'https://m.example'}, registry.k8s.io: *m%s}}\n"
	for text, want := range map[string]bool{
		fmt.Sprintf(mirrors, ""):                                true,
		fmt.Sprintf(mirrors, ", ghcr.io: *m"):                   false,
		fmt.Sprintf(mirrors, "") + "flannel: {version: 0.28.5}": false,
	} {
		_, problems := load(t, kubernetes+text)
		if strings.Contains(problems.String(), "ghcr.io has no mirror") != want {
			t.Errorf("got %q for:\n%s", problems, text)
		}
	}
}
