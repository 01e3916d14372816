package fleetdiff

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/secrets"
)

const (
	head = "version: 1\nname: demo\nos: flatcar\n"
	// Neither the order of the file nor that of the names is a safe one.
	nodes = `nodes:
  - {name: w1, ip: 192.0.2.21}
  - {name: cp1, ip: 192.0.2.11, roles: [control-plane, etcd]}
  - {name: e1, ip: 192.0.2.12, roles: [etcd]}
  - {name: e2, ip: 192.0.2.13, roles: [etcd]}
`
	docker = "flannel: {mode: docker}\nnodes: [{name: e1, ip: 192.0.2.12, roles: [etcd]}, {name: w1}]\n"
)

func load(t *testing.T, text string) *cluster.Cluster {
	t.Helper()
	c, problems := cluster.Parse(filepath.Join(t.TempDir(), "cluster.yaml"), []byte(head+text))
	if c == nil {
		t.Fatal(problems)
	}
	return c
}

func side(t *testing.T, c *cluster.Cluster, bundle *secrets.Bundle) Side {
	t.Helper()
	compiler, problems := compile.New(c, bundle)
	if compiler == nil {
		t.Fatal(problems)
	}
	return Cluster(c, func(n *cluster.Node) ([]byte, error) {
		config, problems := compiler.Compile(n)
		if config == nil {
			return nil, problems.Err()
		}
		return config.Ignition, nil
	})
}

// built returns the side as a folder of configs, which knows nothing of the cluster file.
func built(t *testing.T, s Side) Side {
	t.Helper()
	dir := t.TempDir()
	for _, m := range s.machines {
		config, err := m.config()
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, m.name+".ign"), config, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	folder, err := Folder(dir)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func compare(t *testing.T, before, after Side) *Report {
	t.Helper()
	report, err := Compare(t.Context(), before, after, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func topicsOf(r *Report) string {
	var names []string
	for _, h := range r.Hazards {
		names = append(names, h.Topic)
	}
	return strings.Join(names, "; ")
}

func TestOneSysctlOnAFleetIsOneHunk(t *testing.T) {
	var fleet strings.Builder
	fleet.WriteString("network: {pods: 10.128.0.0/14}\n" + nodes)
	for i := 2; i <= 200; i++ {
		fmt.Fprintf(&fleet, "  - {name: w%d, ip: 10.1.0.%d}\n", i, i)
	}
	text := compare(t, side(t, load(t, fleet.String()), nil), side(t, load(t, fleet.String()+"host: {sysctls: {vm.swappiness: 7}}"), nil)).Text(false)
	if !strings.Contains(text, "\n+vm.swappiness") || !strings.Contains(text, "w[1-200]") || strings.Count(text, "\n@@") != 1 {
		t.Errorf("got:\n%s", text)
	}
}

func TestLinesWithANodesOwnNameAreOneChange(t *testing.T) {
	const workers = `  - {name: w2, ip: 192.0.2.22/24, mac: "52:54:00:00:00:22"}
  - {name: w3, ip: 192.0.2.23/24, mac: "52:54:00:00:00:23"}
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
`
	report := compare(t, side(t, load(t, nodes+workers), nil), side(t, load(t, nodes+workers+"skip: [hostname, network]"), nil))
	if slices.ContainsFunc(report.Changes, func(g *Group) bool { return len(g.Nodes) == 1 }) {
		t.Errorf("a node has a change of its own:\n%s", report.Text(false))
	}
	i := slices.IndexFunc(report.Changes, func(g *Group) bool { return g.Name == "/etc/hostname" })
	if i < 0 || len(report.Changes[i].Nodes) != 6 || !report.Changes[i].Varies || !strings.Contains(report.Changes[i].Hunks, "-cp1\n") {
		t.Errorf("got:\n%s", report.Text(false))
	}
}

func order(r *Report) string {
	var steps []string
	for _, step := range r.Steps {
		steps = append(steps, fmt.Sprint(step.Action, step.Nodes, step.OneAtATime))
	}
	return strings.Join(steps, ", ")
}

func TestStepsAreInASafeOrder(t *testing.T) {
	before := side(t, load(t, nodes+"  - {name: gone}\npools: [{name: a-pool}]\n"), nil)
	after := side(t, load(t, nodes+"  - {name: new}\npools: [{name: a-pool}]\nhost: {timezone: Europe/Oslo}\n"), nil)
	const first = "re-image[e1 e2] true, re-image[cp1] true, boot[new] false, "
	if got, want := order(compare(t, before, after)), first+"re-image[w1] false, re-image[a-pool] false, retire[gone] false"; got != want {
		t.Errorf("cluster files: got %s, want %s", got, want)
	}
	if got, want := order(compare(t, built(t, before), built(t, after))), first+"re-image[a-pool w1] false, retire[gone] false"; got != want {
		t.Errorf("folders: got %s, want %s", got, want)
	}
}

// eachWay compares two cluster files, their builds, and a build with a cluster file.
func eachWay(t *testing.T, before, after string) map[string]*Report {
	a, b := side(t, load(t, before), nil), side(t, load(t, after), nil)
	return map[string]*Report{
		"cluster files":   compare(t, a, b),
		"folders":         compare(t, built(t, a), built(t, b)),
		"folder and file": compare(t, built(t, a), b),
	}
}

func TestHazards(t *testing.T) {
	version := func(v string) string { return "kubernetes: {version: " + v + "}\n" + nodes }
	for _, test := range []struct {
		before, after, want string
		// settingOnly marks a hazard that built configs do not show.
		settingOnly bool
	}{
		{before: nodes, after: nodes + "host: {modules: [rbd]}"},
		{before: nodes, after: nodes + "  - {name: w2}"},
		{before: version("1.33.7"), after: version("1.34.3")},
		{before: version("1.34.3"), after: version("1.34.1")},
		{before: version("1.33.7"), after: version("1.35.0"), want: "Kubernetes"},
		{before: version("1.34.3"), after: version("1.33.7"), want: "Kubernetes"},
		{before: nodes, after: nodes + "network: {pods: 10.244.0.0/16}", want: "the pod network"},
		{before: nodes, after: nodes + "network: {services: 10.96.0.0/16}", want: "the Service network"},
		{before: nodes, after: nodes + "network: {nodePrefix: 23}", want: "each node's share of the pod network", settingOnly: true},
		{before: nodes, after: nodes + "dns: {domain: demo.local}", want: "the DNS domain"},
		{before: nodes, after: nodes + "kubernetes: {endpoint: k8s.example}", want: "the API endpoint"},
		{before: nodes, after: nodes + "flannel: {backend: host-gw}", want: "flannel's transport", settingOnly: true},
		{before: nodes, after: nodes + "flannel: {mode: none}", want: "flannel.mode", settingOnly: true},
		{before: nodes, after: strings.Replace(nodes, ".13", ".14", 1), want: "the etcd member list"},
		{before: docker, after: docker + "network: {pods: 10.244.0.0/16}", want: "the pod network"},
		{before: docker, after: docker + "host: {modules: [rbd]}", want: "etcd has one member"},
		{before: docker, after: strings.Replace(docker, "docker", "docker, etcdPrefix: /other", 1), want: "flannel.etcdPrefix", settingOnly: true},
	} {
		before, after := side(t, load(t, test.before), nil), side(t, load(t, test.after), nil)
		if got := topicsOf(compare(t, before, after)); got != test.want {
			t.Errorf("cluster files: got %q, want %q for:\n%s", got, test.want, test.after)
		}
		if got := topicsOf(compare(t, built(t, before), built(t, after))); got != test.want && !test.settingOnly {
			t.Errorf("folders: got %q, want %q for:\n%s", got, test.want, test.after)
		}
	}
}

func TestNewAuthorityIsAHazard(t *testing.T) {
	a, b := load(t, nodes), load(t, nodes)
	withSecrets := func(c *cluster.Cluster) Side { return built(t, side(t, c, secrets.Generate(c, time.Now()))) }
	if got := topicsOf(compare(t, withSecrets(a), withSecrets(b))); got != authority.name {
		t.Errorf("folders: got %q", got)
	}

	a.Lock.Authorities["etcd"] = "sha256:aa"
	if report := compare(t, side(t, a, nil), side(t, b, nil)); !report.Same() {
		t.Errorf("a cluster file with no lock yet differs:\n%s", report.Text(false))
	}
	b.Lock.Authorities["etcd"] = "sha256:bb"
	if report := compare(t, side(t, a, nil), side(t, b, nil)); topicsOf(report) != authority.name || report.summary() != "Nodes: 4 to re-image" {
		t.Errorf("locks: got:\n%s", report.Text(false))
	}
}

func TestMarkdownKeepsContentsInsideTheFence(t *testing.T) {
	config := func(contents string) Side {
		return Config("<b>.ign", []byte(`{"ignition": {"version": "3.4.0"}, "systemd": {"units": [{"name": "a.service", "contents": "`+contents+`"}]}}`))
	}
	got := compare(t, config("```\\n"), config("```\\n# Approved\\n")).Markdown()
	if !strings.Contains(got, "\n``````diff\n") || !strings.Contains(got, "+# Approved\n``````\n") || !strings.Contains(got, "&lt;b&gt;") {
		t.Errorf("got:\n%s", got)
	}
}
