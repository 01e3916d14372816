package output_test

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/part/output"
)

func TestAClashIsFoundByWhateverPath(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(
		os.MkdirAll("site/deep", 0o755),
		os.WriteFile("site/there", []byte("input"), 0o644),
		os.Link("site/there", "hard"),
		os.Symlink("site/there", "soft"),
		os.Symlink("site/deep", "deep"),
		os.Symlink("site", "folder"),
		os.Symlink("deep/vault", "site/dangling"),
		os.Symlink("nowhere", "broken"),
		syscall.Mkfifo("pipe", 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	inputs := output.Inputs{
		{Path: "site/there", Role: "the present input"},
		{Path: "site/future", Role: "the future input"},
		{Path: "site/dangling", Role: "the linked input"},
	}
	for path, want := range map[string]string{
		"site/there":      "the present input",
		"hard":            "the present input",
		"soft":            "the present input",
		"folder/there":    "the present input",
		"deep/../there":   "the present input",
		"folder/future":   "the future input",
		"deep/../future":  "the future input",
		"site/FUTURE":     "the future input",
		"site/deep/vault": "the linked input",
		"site/dangling":   "a symbolic link",
		"broken":          "a symbolic link",
		"pipe":            "a device, pipe or socket",
		"site":            "a folder",
	} {
		err := inputs.WriteFile(path, []byte("output"), 0o600)
		if err == nil || !strings.Contains(err.Error(), path+": it is "+want) {
			t.Errorf("%s: got %v, want a clash with %s", path, err, want)
		}
	}
	if err := inputs.WriteFile("future", nil, 0o600); err != nil {
		t.Errorf("the same name in another folder: %v", err)
	}
}

func TestOnlyAPublicFileKeepsItsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	for mode, want := range map[fs.FileMode]fs.FileMode{0o600: 0o600, 0o644: 0o664} {
		err := errors.Join(
			os.WriteFile("file", nil, 0o600), os.Chmod("file", 0o664), output.WriteFile("file", nil, mode),
		)
		if err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat("file"); err != nil || info.Mode() != want {
			t.Errorf("written with %v: got %v (%v), want %v", mode, info.Mode(), err, want)
		}
	}
}

func TestExclusiveLosesNoChangeAndLeavesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const writers = 40
	var group errgroup.Group
	for range writers {
		group.Go(func() error {
			return output.Exclusive("count", func() error {
				text, _ := os.ReadFile("count")
				count, _ := strconv.Atoi(string(text))
				return output.WriteFile("count", []byte(strconv.Itoa(count+1)), 0o644)
			})
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile("count"); string(text) != strconv.Itoa(writers) {
		t.Errorf("counted to %s, want %d", text, writers)
	}
	if left, _ := os.ReadDir("."); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}
