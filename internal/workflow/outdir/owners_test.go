package outdir_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/diag"
)

// writeAs is a full run of a command. It returns what was reported.
func writeAs(t *testing.T, dir, command string, names ...string) (reported string) {
	t.Helper()
	w := open(t, dir, outdir.Options{Command: command, Report: func(problems diag.List) error {
		reported += problems.String()
		return nil
	}})
	if err := commit(w, all, names...); err != nil {
		t.Fatal(err)
	}
	return reported
}

func TestACommandLeavesTheFilesOfAnotherAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	writeAs(t, dir, "export", "template", "shared")
	reported := writeAs(t, dir, "build", "a", "shared")
	for _, want := range []string{
		"warning: this replaces 1 file from parbake export, such as shared",
		"note: this does not update 1 file from parbake export, such as template",
	} {
		if !strings.Contains(reported, want) {
			t.Errorf("want %q, got:\n%s", want, reported)
		}
	}
	expectManifest(t, dir, "{true [a shared template]}")

	// A file belongs to whoever wrote it last.
	writeAs(t, dir, "build", "b")
	expectManifest(t, dir, "{true [b template]}")

	if err := os.Remove(filepath.Join(dir, "template")); err != nil {
		t.Fatal(err)
	}
	if reported := writeAs(t, dir, "build", "b"); reported != "" {
		t.Errorf("of a file that the user has removed: %s", reported)
	}
	expectManifest(t, dir, "{true [b]}")
}

func TestAManifestThatNamesNoCommandsStillServes(t *testing.T) {
	dir := t.TempDir()
	manifest := []byte(`{"complete": true, "files": ["gone", "other"]}`)
	if err := os.WriteFile(filepath.Join(dir, outdir.ManifestName), manifest, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := write(t, dir, func(name string) bool { return name == "gone" }, "a"); err != nil {
		t.Fatal(err)
	}
	expectManifest(t, dir, "{true [a other]}")
}

func TestNothingMovesOnceTheContextHasEnded(t *testing.T) {
	dir := t.TempDir()
	writeAs(t, dir, "build", "old")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, err := outdir.Open(ctx, dir, outdir.Options{Command: "build", Report: func(diag.List) error {
		cancel()
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	if err := commit(w, all, "new"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectManifest(t, dir, "{true [old]}")
}
