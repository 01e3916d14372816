// Package rulecase reads the cases in fixtures/rules. Each holds one mistake and its corrected form.
// The fast tests give both to parbake, and the boot tests give both to the real program.
package rulecase

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/pkg/diag"
)

// The files that a case usually has.
const (
	ClusterFile = "cluster.yaml"
	Snippet     = "site.bu"
)

// A Case is the file KIND/RULE.txtar or KIND/RULE.VARIANT.txtar. The YAML at its top fills the tagged fields.
type Case struct {
	Name, Rule string `yaml:"-"`
	// Says is a part of parbake's message.
	Says string `yaml:"says"`
	// Severity is set where it is not that of the rule.
	Severity diag.Severity `yaml:"severity"`

	// Judge names the real program, or the way in which the boot tests run it.
	Judge string `yaml:"judge"`
	// Fails matches what the judge says of the mistake.
	Fails string `yaml:"fails"`
	// Node is the one that is judged. It is w1 unless set.
	Node string `yaml:"node"`
	// Probe is a script that succeeds only where the corrected form has had its effect.
	Probe string `yaml:"probe"`
	// Slow leaves the judgement to make e2e-full.
	Slow bool `yaml:"slow"`
	// With holds what only one judge reads.
	With map[string]string `yaml:"with"`

	// Wrong are the case's files. Right is the same with those under right/ laid over them.
	Wrong, Right Files `yaml:"-"`
	// At is the mark, with the file's name in the case.
	At diag.Position `yaml:"-"`
}

// Files holds texts by their paths.
type Files map[string]string

// Read returns the cases in one kind's folder.
func Read(tb testing.TB, dir string) []Case {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil {
		tb.Fatal(err)
	}
	cases := make([]Case, len(paths))
	for i, path := range paths {
		if cases[i], err = read(path); err != nil {
			tb.Fatalf("%s: %v", path, err)
		}
	}
	return cases
}

func read(path string) (Case, error) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return Case{}, err
	}
	c := Case{Name: strings.TrimSuffix(filepath.Base(path), ".txtar"), Node: "w1"}
	c.Rule, _, _ = strings.Cut(c.Name, ".")
	header := yaml.NewDecoder(strings.NewReader(string(archive.Comment)))
	header.KnownFields(true)
	if err := header.Decode(&c); err != nil {
		return Case{}, err
	}

	wrong, corrections := Files{}, Files{}
	for _, file := range archive.Files {
		if name, isRight := strings.CutPrefix(file.Name, "right/"); isRight {
			corrections[name] = string(file.Data)
		} else {
			wrong[file.Name] = string(file.Data)
		}
	}
	wrong, c.At = wrong.Unmarked()
	if c.Says == "" || c.Judge == "" || c.Fails == "" || len(corrections) == 0 || c.At.Line == 0 {
		return Case{}, fmt.Errorf("a case needs says, judge, fails, a file under right/ and a %s", diagtest.Mark)
	}
	right := maps.Clone(wrong)
	maps.Copy(right, corrections)
	c.Wrong, c.Right = wrong.Completed(), right.Completed()
	return c, nil
}

// Unmarked returns the files without the mark that one of them has, and its place.
func (f Files) Unmarked() (Files, diag.Position) {
	unmarked := Files{}
	var mark diag.Position
	for name, text := range f {
		var at diag.Position
		if unmarked[name], at = diagtest.Unmark(name, text); at.Line > 0 {
			mark = at
		}
	}
	return unmarked, mark
}

const defaultNodes = `
  - {name: cp1, ip: 192.0.2.11, mac: "52:54:00:00:00:11", roles: [control-plane]}
  - {name: w1, ip: 192.0.2.21, mac: "52:54:00:00:00:21"}`

// Completed adds what the cluster file leaves out. It goes at the end, so that no line moves.
func (f Files) Completed() Files {
	defaults := [][2]string{{"version", " 1"}, {"name", " demo"}, {"os", " flatcar"}, {"nodes", defaultNodes}}
	if _, has := f[Snippet]; has {
		defaults = append(defaults, [2]string{"butane", " [" + Snippet + "]"})
	}
	completed := maps.Clone(f)
	for _, d := range defaults {
		if key := d[0] + ":"; !regexp.MustCompile("(?m)^" + key).MatchString(f[ClusterFile]) {
			completed[ClusterFile] += key + d[1] + "\n"
		}
	}
	return completed
}

// Write puts the files into a temporary folder, and returns it.
func (f Files) Write(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}
