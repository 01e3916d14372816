package outdir_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/diag"
)

func all(string) bool  { return true }
func none(string) bool { return false }

var build = outdir.Options{Command: "build", Report: diag.List.Err}

func open(t *testing.T, dir string, options outdir.Options) *outdir.Writer {
	w, err := outdir.Open(t.Context(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func commit(w *outdir.Writer, stale func(string) bool, names ...string) error {
	defer w.Close()
	for _, name := range names {
		if err := w.Write(name, []byte(name), 0o600); err != nil {
			return err
		}
	}
	_, err := w.Commit(stale)
	return err
}

func write(t *testing.T, dir string, stale func(string) bool, names ...string) error {
	return commit(open(t, dir, build), stale, names...)
}

func expectManifest(t *testing.T, dir, want string) {
	t.Helper()
	if m, err := outdir.ReadManifest(dir); err != nil || fmt.Sprint(m.Listing) != want {
		t.Errorf("the manifest is %v (%v), want %s", m, err, want)
	}
}

func TestAnInterruptedRunCanBeToldUntilAFullOneFollows(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir, build)
	err := errors.Join(w.Write("a", nil, 0o600), w.Write("b", nil, 0o600), w.Write("sub/c", nil, 0o600))
	// A staged file that is gone stops the renames half way.
	if err := errors.Join(err, os.Remove(filepath.Join(dir, ".parbake-staging", "b"))); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Commit(all); err == nil {
		t.Fatal("a file that is gone was committed")
	}
	w.Close()
	expectManifest(t, dir, "{false [a b sub/c]}")

	if err := write(t, dir, none, "b"); err != nil {
		t.Fatal(err)
	}
	expectManifest(t, dir, "{false [a b sub/c]}")
	if err := write(t, dir, all, "b", "sub/c"); err != nil {
		t.Fatal(err)
	}
	expectManifest(t, dir, "{true [b sub/c]}")
	if entries, _ := os.ReadDir(dir); len(entries) != 4 {
		t.Errorf("want the manifest, .gitignore, b and sub, got %v", entries)
	}
}

func TestAManifestCannotReachOutsideItsFolder(t *testing.T) {
	for _, manifest := range []string{`{"files": ["../victim"]}`, `{"commands": {"build": {"files": ["../victim"]}}}`} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, outdir.ManifestName), []byte(manifest), 0o644); err != nil {
			t.Fatal(err)
		}
		if outdir.Check(dir, nil) == nil {
			t.Errorf("%s was accepted", manifest)
		}
	}
}
