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
	const text = kubernetes + "- {name: minor, kubernetes: {version: 1.33}}\n- {name: named, kubernetes: {version: v1.33.5}}\n"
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
	c, _ := load(t, strings.Replace(kubernetes, "name: cp1", "name: cp1, kubernetes: {version: 1.36.3}", 1)+"- {name: w}")
	if _, problems := c.Upgrade(); !strings.Contains(problems.String(), "newer than the control plane") {
		t.Errorf("got %q", problems)
	}
}

// A file that names an older release for some nodes must not be refused because the default has moved on.
func TestTheDefaultFitsTheVersionsThatAreNamed(t *testing.T) {
	oldPlane := strings.Replace(kubernetes, "name: cp1", "name: cp1, kubernetes: {version: 1.34.3}", 1)
	for text, want := range map[string]string{
		kubernetes + "- {name: w}":                                "1.37.3",
		kubernetes + "- {name: w, kubernetes: {version: 1.33.1}}": "1.36.8",
		oldPlane + "- {name: w}":                                  "1.34.13",
	} {
		if c, _ := load(t, text); c.Lock.Versions["kubernetes"].String() != want {
			t.Errorf("got %s, want %s for:\n%s", c.Lock.Versions["kubernetes"], want, text)
		}
	}
}

func TestAdviceOnVersionsInTheLock(t *testing.T) {
	for _, test := range []struct{ versions, text, want string }{
		{"flannel: 0.28.4", kubernetes, ""},
		{"flannel: 0.28.4", docker, "cluster.lock:2:21: warning: versions.flannel: flannel 0.28.4 stops learning"},
		{"etcd: 3.5.25", kubernetes, "cluster.lock:2:18: note: versions.etcd: etcd 3.5.25 cannot safely be upgraded"},
		{"etcd: 3.5.26", kubernetes, ""},
		{"kubernetes: 1.35.4", kubernetes, "cluster.lock:2:24: note: versions.kubernetes: Kubernetes 1.35 gets no fixes after 2027-02-28"},
		{"kubernetes: 1.36.1", kubernetes, ""},
	} {
		withLock(t, test.versions)
		c, problems := load(t, test.text)
		got := problems.String()
		if !strings.HasPrefix(got, test.want) || strings.HasSuffix(got, "run parbake upgrade") != (test.want != "") {
			t.Errorf("%s: got %q, want %q", test.versions, got, test.want)
		}
		if _, problems := c.Upgrade(); len(problems) > 0 {
			t.Errorf("%s: after the upgrade: %s", test.versions, problems)
		}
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
		if _, problems := load(t, kubernetes+text); strings.Contains(problems.String(), "ghcr.io has no mirror") != want {
			t.Errorf("got %q for:\n%s", problems, text)
		}
	}
}
