package fleetdiff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	docker = `flannel: {mode: docker}
nodes:
  - {name: e1, ip: 192.0.2.12, roles: [etcd]}
  - {name: w1}
`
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

func order(r *Report) string {
	var steps []string
	for _, step := range r.Steps {
		steps = append(steps, fmt.Sprint(step.Action, step.Nodes, step.OneAtATime))
	}
	return strings.Join(steps, ", ")
}

// eachWay compares two cluster files, their builds, and a build with a cluster file.
func eachWay(t *testing.T, before, after string) map[string]*Report {
	a, b := fleet(t, before), fleet(t, after)
	return map[string]*Report{
		"cluster files":   compare(t, a, b),
		"folders":         compare(t, built(t, a), built(t, b)),
		"folder and file": compare(t, built(t, a), b),
	}
}

// fleet is the side of a cluster file, with placeholders for its secrets.
func fleet(t *testing.T, text string) Side {
	t.Helper()
	return side(t, load(t, text), nil)
}

// changeOf returns the one change that a report has for an entry.
func changeOf(t *testing.T, r *Report, name string) *Group {
	t.Helper()
	var found []*Group
	for _, g := range r.Changes {
		if g.Name == name {
			found = append(found, g)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%s has %d changes in:\n%s", name, len(found), r.Text(false))
	}
	return found[0]
}
