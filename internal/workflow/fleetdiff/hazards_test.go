package fleetdiff

import (
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/secrets"
)

const authorityTopic = "a certificate authority"

func TestHazards(t *testing.T) {
	version := func(v string) string { return "kubernetes: {version: " + v + "}\n" + nodes }
	otherPrefix := strings.Replace(docker, "docker", "docker, etcdPrefix: /other", 1)
	prepared := nodes + "kubernetes: {bootstrap: none}\n"
	for _, test := range []struct{ before, after, want string }{
		{before: nodes, after: nodes + "host: {modules: [rbd]}"},
		{before: nodes, after: nodes + "  - {name: w2}"},
		{before: version("1.33.7"), after: version("1.34.3")},
		{before: version("1.34.3"), after: version("1.34.1")},
		{before: version("1.33.7"), after: version("1.35.0"), want: "Kubernetes"},
		{before: version("1.34.3"), after: version("1.33.7"), want: "Kubernetes"},
		{before: nodes, after: nodes + "network: {pods: 10.244.0.0/16}", want: "the pod network"},
		{before: nodes, after: nodes + "network: {services: 10.96.0.0/16}", want: "the Service network"},
		{before: nodes, after: nodes + "network: {nodePrefix: 23}", want: "each node's share of the pod network"},
		{before: nodes, after: nodes + "dns: {domain: demo.local}", want: "the DNS domain"},
		{before: nodes, after: nodes + "kubernetes: {endpoint: k8s.example}", want: "the API endpoint"},
		{before: nodes, after: nodes + "flannel: {backend: host-gw}", want: "flannel's transport"},
		{before: nodes, after: nodes + "flannel: {mode: none}", want: "flannel.mode"},
		{before: nodes, after: strings.Replace(nodes, ".13", ".14", 1), want: "the etcd member list"},
		{before: prepared, after: prepared + "network: {pods: 10.244.0.0/16}", want: "the pod network"},
		{before: docker, after: docker + "network: {pods: 10.244.0.0/16}", want: "the pod network"},
		{before: docker, after: docker + "host: {modules: [rbd]}", want: "etcd has one member"},
		{before: docker, after: otherPrefix, want: "flannel.etcdPrefix"},
	} {
		for way, report := range eachWay(t, test.before, test.after) {
			if got := topicsOf(report); got != test.want {
				t.Errorf("%s: got %q, want %q for:\n%s", way, got, test.want, test.after)
			}
		}
	}
}

func withNewSecrets(t *testing.T, c *cluster.Cluster) Side {
	t.Helper()
	return side(t, c, secrets.Generate(c, time.Now()))
}

func TestNewAuthorityInABuildIsAHazard(t *testing.T) {
	before := built(t, withNewSecrets(t, load(t, nodes)))
	after := built(t, withNewSecrets(t, load(t, nodes)))
	if got := topicsOf(compare(t, before, after)); got != authorityTopic {
		t.Errorf("got %q", got)
	}
}

func TestNewAuthorityInALockIsAHazard(t *testing.T) {
	before, after := load(t, nodes), load(t, nodes)
	before.Lock.Authorities["etcd"] = "sha256:" + strings.Repeat("a", 64)
	report := compare(t, side(t, before, nil), side(t, after, nil))
	if !report.Same() {
		t.Errorf("a cluster file with no lock yet differs:\n%s", report.Text(false))
	}

	after.Lock.Authorities["etcd"] = "sha256:" + strings.Repeat("b", 64)
	report = compare(t, side(t, before, nil), side(t, after, nil))
	if topicsOf(report) != authorityTopic || report.summary() != "Nodes: 4 to re-image" {
		t.Errorf("got:\n%s", report.Text(false))
	}
	if got := changeOf(t, report, "image").Effect; got != "reimage" {
		t.Errorf("the effect is %q", got)
	}
}
