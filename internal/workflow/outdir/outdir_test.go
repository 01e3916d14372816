package outdir_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/parbake/parbake/internal/workflow/outdir"
)

func write(t *testing.T, dir string, stale func(string) bool, names ...string) error {
	w, err := outdir.Open(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, name := range names {
		if err := w.Write(name, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, err = w.Commit(stale)
	return err
}

func expectManifest(t *testing.T, dir, want string) {
	t.Helper()
	if m, err := outdir.ReadManifest(dir); err != nil || fmt.Sprint(m) != want {
		t.Errorf("the manifest is %v (%v), want %s", m, err, want)
	}
}

func TestAnInterruptedRunCanBeToldUntilAFullOneFollows(t *testing.T) {
	dir := t.TempDir()
	w, err := outdir.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(w.Write("a", nil, 0o600), w.Write("b", nil, 0o600), w.Write("sub/c", nil, 0o600))
	// A staged file that is gone stops the renames half way.
	if err := errors.Join(err, os.Remove(filepath.Join(dir, ".parbake-staging", "b"))); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Commit(outdir.All); err == nil {
		t.Fatal("a file that is gone was committed")
	}
	w.Close()
	expectManifest(t, dir, "{false [a b sub/c]}")

	if err := write(t, dir, outdir.None, "b"); err != nil {
		t.Fatal(err)
	}
	expectManifest(t, dir, "{false [a b sub/c]}")
	if err := write(t, dir, outdir.All, "b", "sub/c"); err != nil {
		t.Fatal(err)
	}
	expectManifest(t, dir, "{true [b sub/c]}")
	if entries, _ := os.ReadDir(dir); len(entries) != 4 {
		t.Errorf("want the manifest, .gitignore, b and sub, got %v", entries)
	}
}

func TestAManifestCannotReachOutsideItsFolder(t *testing.T) {
	dir := t.TempDir()
	manifest := []byte(`{"files": ["../victim"]}`)
	if err := os.WriteFile(filepath.Join(dir, outdir.ManifestName), manifest, 0o644); err != nil {
		t.Fatal(err)
	}
	if write(t, dir, outdir.All, "a") == nil {
		t.Error("the manifest was accepted")
	}
}
