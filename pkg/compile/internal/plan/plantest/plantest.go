// Package plantest runs one concern on a small cluster file.
package plantest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// A Case is a cluster file, less its version and name, and what a concern must do for the first node.
type Case struct {
	Cluster string
	// Has maps a path to text that it contains. A link's text is its target.
	Has map[string]string
	// Lacks maps a path to text that it must not contain. With no text, the path itself must be absent.
	Lacks map[string]string
	// Private lists the paths that not everyone may read. All others must be readable.
	Private []string
}

// Run checks each case in a subtest.
func Run(t *testing.T, add func(*plan.Plan), cases map[string]Case) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p := New(t, c.Cluster)
			add(p)
			c.check(t, p.Items)
		})
	}
}

// New returns an empty plan for the first node of a cluster file that lacks its version and name.
func New(t *testing.T, text string) *plan.Plan {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	c, problems := cluster.Parse(path, []byte("version: 1\nname: test\n"+text))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	values, _ := c.PublicValues() // Parse has reported their problems.
	return plan.New(c, c.Nodes[0], plan.Placeholders{}, values, new(plan.Fleet))
}

func (c Case) check(t *testing.T, items []*plan.Item) {
	t.Helper()
	contents := map[string]string{}
	for _, item := range items {
		contents[item.Path] = item.Contents
		if item.Kind == plan.File && item.IsPrivate() != slices.Contains(c.Private, item.Path) {
			t.Errorf("%s has the mode %v", item.Path, item.Mode)
		}
	}
	for path, want := range c.Has {
		if got, ok := contents[path]; !ok {
			t.Errorf("%s is missing", path)
		} else if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", path, want, got)
		}
	}
	for path, unwanted := range c.Lacks {
		if got, ok := contents[path]; ok && strings.Contains(got, unwanted) {
			t.Errorf("%s is there, with %q:\n%s", path, unwanted, got)
		} else if !ok && unwanted != "" {
			t.Errorf("%s is missing", path)
		}
	}
}
