// Package verifytest runs every check on a few files, for the tests of the rules.
package verifytest

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// Cluster files, which rulecase completes.
const (
	Flatcar       = "os: flatcar\n"
	FCOS          = "os: fcos\n"
	FlatcarDocker = Flatcar + dockerMode
	FCOSDocker    = FCOS + dockerMode

	dockerMode = "flannel: {mode: docker}\nnodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}, {name: b}]\n"
)

// Problems returns all that validate would report, each with its file's name among the files.
func Problems(tb testing.TB, files rulecase.Files) diag.List {
	tb.Helper()
	dir := files.Completed().Write(tb)
	c, problems := cluster.Load(filepath.Join(dir, rulecase.ClusterFile))
	if c != nil {
		compiler, ofInputs := compile.New(c, nil)
		problems = append(problems, ofInputs...)
		if compiler != nil {
			problems = slices.Concat(problems, compiler.Check())
		}
	}
	for i, p := range problems {
		problems[i].File, _ = filepath.Rel(dir, p.File)
	}
	return problems.Sorted()
}

// Expect demands one problem, at the mark in one of the files, whose line holds want. That may be a rule's name.
func Expect(t *testing.T, files rulecase.Files, severity diag.Severity, want string) {
	t.Helper()
	files, at := files.Unmarked()
	problems := Problems(t, files)
	for i := range problems {
		problems[i].Message = problems[i].String()
	}
	diagtest.Expect(t, problems, at, severity, want)
}

// A Row is a cluster file, its one snippet, and a part of the message that they draw.
type Row struct{ Cluster, Snippet, Want string }

func (r Row) files() rulecase.Files {
	return rulecase.Files{rulecase.ClusterFile: r.Cluster, rulecase.Snippet: r.Snippet}
}

// ExpectRows is Expect for a table.
func ExpectRows(t *testing.T, severity diag.Severity, rows map[string]Row) {
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Expect(t, row.files(), severity, row.Want)
		})
	}
}

// PassRows demands that no row draws a problem.
func PassRows(t *testing.T, rows map[string]Row) {
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if problems := Problems(t, row.files()); len(problems) > 0 {
				t.Error(problems)
			}
		})
	}
}

// File returns a snippet with one file.
func File(path, rest string) string {
	return "storage:\n  files:\n    - path: " + path + "\n      " + rest + "\n"
}

// Link returns a snippet with one link.
func Link(path string) string { return "storage: {links: [{target: x, path: " + path + "}]}" }

// Unit returns a snippet with one unit.
func Unit(name, rest string) string {
	return "systemd:\n  units:\n    - name: " + name + "\n      " + rest + "\n"
}

// DropIn returns a snippet with one drop-in, whose contents have the mark.
func DropIn(name, contents string) string {
	return Unit(name, `dropins: [{name: zz.conf, contents: ▸"`+contents+`"}]`)
}
