package fleetdiff

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
)

const oldBuilds = "../../../fixtures/old-builds/"

// oldClusterFiles has the cluster file of each folder of oldBuilds.
var oldClusterFiles = map[string]string{
	"format-1":   oldBuilds + "../format-1/cluster.yaml",
	"docker":     oldBuilds + "docker.yaml",
	"dual-stack": oldBuilds + "dual-stack.yaml",
}

// oldCluster loads the cluster file of an old build with its lock, after replacing pairs of texts in it.
func oldCluster(t *testing.T, build string, replacements ...string) *cluster.Cluster {
	t.Helper()
	path := oldClusterFiles[build]
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	c, problems := cluster.Parse(path, []byte(strings.NewReplacer(replacements...).Replace(string(text))))
	if c == nil {
		t.Fatal(problems)
	}
	return c
}

func againstOldBuild(t *testing.T, build string, after Side) *Report {
	t.Helper()
	before, err := Folder(oldBuilds + build)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Compare(t.Context(), before, after, Options{SkipSecrets: true})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestUpgradingParbakeGivesTheSafeOrderAndNoFalseHazard(t *testing.T) {
	const one = "etcd has one member"
	for build, want := range map[string]struct{ steps, hazards string }{
		"format-1": {
			"snapshot[cp1] false, re-image[cp1] true, restore[cp1] false, re-image[w1] false, re-image[spot] false",
			one,
		},
		"docker":     {"snapshot[e1] false, re-image[e1] true, restore[e1] false, re-image[a-worker] false", one},
		"dual-stack": {"re-image[e1 e1-b] true, re-image[cp1] true, re-image[a-worker] false", ""},
	} {
		report := againstOldBuild(t, build, side(t, oldCluster(t, build), nil))
		if order(report) != want.steps || topicsOf(report) != want.hazards {
			t.Errorf("%s: got %s with %q, want %q", build, order(report), topicsOf(report), want)
		}
		if slices.ContainsFunc(report.Steps, func(s Step) bool { return s.DeleteNode != nil }) {
			t.Errorf("%s: labels or taints seem to change: %v", build, report.Steps)
		}
		added := changeOf(t, report, record.Path)
		if len(added.Nodes) != report.Nodes || added.Old != "" || added.Hunks != "" {
			t.Errorf("%s: the new record is not one short change of all nodes: %+v", build, added)
		}
	}
}

func TestHazardsAgainstAnOldBuild(t *testing.T) {
	const first = "name: demo\n"
	for _, test := range []struct{ build, from, to, want string }{
		{"format-1", "10.233.64.0/18", "10.244.0.0/16", "the pod network"},
		{"format-1", "10.233.0.0/18", "10.96.0.0/16", "the Service network"},
		{"format-1", "nodePrefix: 24", "nodePrefix: 23", "each node's share of the pod network"},
		{"format-1", "cluster.local", "demo.local", "the DNS domain"},
		{"format-1", "k8s.corp", "api.corp", "the API endpoint"},
		{"format-1", "vni: 1", "vni: 2", "flannel's transport"},
		{"format-1", "bootstrap: kubeadm", "version: 1.36.0", "Kubernetes"},
		{"format-1", first, first + "etcd: {version: 3.7.0}\n", "etcd"},
		{"docker", "10.244.0.0/16", "10.245.0.0/16", "the pod network"},
		{"docker", "nodePrefix: 23", "nodePrefix: 24", "each node's share of the pod network"},
		{"docker", "host-gw", "vxlan", "flannel's transport"},
		{"docker", "/overlay/net", "/other", "flannel.etcdPrefix"},
		{"docker", "198.51.100.11", "198.51.100.12", "no etcd member stays"},
		{"dual-stack", "fd00:10::", "fd00:11::", "the pod network"},
		{"dual-stack", "backend: wireguard", "mode: none", "flannel.mode"},
		{"dual-stack", "192.0.2.13", "192.0.2.14", "the etcd member list"},
	} {
		report := againstOldBuild(t, test.build, side(t, oldCluster(t, test.build, test.from, test.to), nil))
		if got := strings.TrimSuffix(topicsOf(report), "; etcd has one member"); got != test.want {
			t.Errorf("%s with %s: got %q, want %q", test.build, test.to, got, test.want)
		}
	}
}

func TestLabelsAndTaintsAgainstAnOldBuild(t *testing.T) {
	for from, to := range map[string]string{"rack: a": "rack: b", "gpu:NoSchedule": "gpu=1:NoSchedule"} {
		report := againstOldBuild(t, "dual-stack", side(t, oldCluster(t, "dual-stack", from, to), nil))
		if last := report.Steps[len(report.Steps)-1]; !slices.Equal(last.DeleteNode, []string{"a-worker"}) {
			t.Errorf("%s: got %v", to, report.Steps)
		}
	}
}

// The fixtures' own secrets expire one day, so the new side has new ones, and the lock says what the old ones were.
func TestAuthoritiesOfAnOldBuild(t *testing.T) {
	for build, server := range map[string]string{"format-1": "cp1", "docker": "e1", "dual-stack": "cp1"} {
		data, err := os.ReadFile(filepath.Join(oldBuilds, build, server+".ign"))
		if err != nil {
			t.Fatal(err)
		}
		old, err := new(nodeReader).decode(data)
		if err != nil {
			t.Fatal(err)
		}
		c := oldCluster(t, build)
		for name, locked := range c.Lock.Authorities {
			if got, want := old.record.Facts[record.Authority(name)], locked[:len("sha256:")+12]; got != want {
				t.Errorf("%s: the %s authority is %q, want %q", build, name, got, want)
			}
		}
		if len(c.ValueFiles()) > 0 {
			continue // the fixture lacks the password that it names, which real secrets would read
		}
		hazard := againstOldBuild(t, build, withNewSecrets(t, c)).Hazards[0]
		if hazard.Topic != authorityTopic || len(hazard.Old) != len(hazard.New) {
			t.Errorf("%s: got %v", build, hazard)
		}
	}
}
