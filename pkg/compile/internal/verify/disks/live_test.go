package disks_test

import (
	"path/filepath"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// inMemory returns the problems of w1 when it runs from an ISO or the network.
func inMemory(t *testing.T, files rulecase.Files) diag.List {
	t.Helper()
	dir := files.Completed().Write(t)
	c, problems := cluster.Load(filepath.Join(dir, rulecase.ClusterFile))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	compiler, problems := compile.New(c, nil)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	_, problems = compiler.Live(c.Nodes[1])
	for i, p := range problems {
		problems[i].File, _ = filepath.Rel(dir, p.File)
	}
	return problems
}

// TestRules cannot judge these cases, since validate does not know what a node boots from.
func TestRulesOfASystemInMemory(t *testing.T) {
	cases := rulecase.Read(t, "../../../../../fixtures/rules/disks/live")
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		diagtest.Expect(t, inMemory(t, c.Wrong), c.At, diag.Warning, c.Says)
		if problems := inMemory(t, c.Right); len(problems) > 0 {
			t.Errorf("the corrected form of %s does not pass:\n%s", c.Name, problems)
		}
	}
}

func TestASystemInMemoryHasNoBootDisk(t *testing.T) {
	files, at := rulecase.Files{
		rulecase.ClusterFile: fcos,
		rulecase.Snippet:     storage(wiped("▸" + bootDisk)),
	}.Unmarked()
	diagtest.Expect(t, inMemory(t, files), at, diag.Error, "has no boot disk")

	files = rulecase.Files{
		rulecase.ClusterFile: fcosOnSDA,
		rulecase.Snippet:     storage(wiped("/dev/sda", "{label: var}")),
	}
	if problems := inMemory(t, files); len(problems) > 0 {
		t.Error(problems)
	}
}
