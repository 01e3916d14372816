// Package revision puts an earlier state of a git repository on disk, where
// Butane and the loader can read it, without touching the work tree or its index.
package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Checkout is a revision in a temporary folder. Always call Close.
type Checkout struct {
	// Root is the top of the repository at that revision.
	Root string
	// Path is where the file that was asked for stands, if the revision has it.
	Path string

	temp string
}

// Extract checks out rev of the repository that holds path. Files that git ignores,
// such as secrets, have no history, so the checkout links to those in the work tree.
func Extract(ctx context.Context, rev, path string) (*Checkout, error) {
	dir := filepath.Dir(path)
	location, err := git(ctx, dir, nil, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, err
	}
	top, prefix, _ := strings.Cut(location, "\n")
	tree, err := git(ctx, dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("git knows no revision %q in %s; in a shallow clone, fetch it first", rev, top)
	}
	temp, err := os.MkdirTemp("", "parbake-")
	if err != nil {
		return nil, err
	}
	c := &Checkout{Root: filepath.Join(temp, "tree"), temp: temp}
	c.Path = filepath.Join(c.Root, prefix, filepath.Base(path))
	if err := c.fill(ctx, top, tree, c.Root); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close removes the folder.
func (c *Checkout) Close() error {
	return os.RemoveAll(c.temp)
}

// submoduleMode is the mode that git gives a submodule's commit in a tree.
const submoduleMode = "160000"

// fill writes a tree of the repository at top, and its submodules, into dir. It uses
// an index of its own, since git archive would drop or rewrite files by their attributes.
func (c *Checkout) fill(ctx context.Context, top, tree, dir string) error {
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(c.temp, "index"), "GIT_LFS_SKIP_SMUDGE=1"}
	if _, err := git(ctx, top, env, "-c", "core.splitIndex=false", "read-tree", tree); err != nil {
		return err
	}
	if _, err := git(ctx, top, env, "checkout-index", "--all", "--prefix="+dir+"/"); err != nil {
		return err
	}
	staged, err := git(ctx, top, env, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(staged, "\x00") {
		// An entry is MODE OBJECT STAGE, a tab, and the name.
		info, name, _ := strings.Cut(entry, "\t")
		commit, isSubmodule := strings.CutPrefix(strings.TrimSuffix(info, " 0"), submoduleMode+" ")
		if !isSubmodule {
			continue
		}
		if _, err := os.Stat(filepath.Join(top, name, ".git")); err == nil {
			// A commit that is not at hand leaves the folder empty, which matters only if a file in it is read.
			_ = c.fill(ctx, filepath.Join(top, name), commit, filepath.Join(dir, name))
		}
	}
	return linkIgnored(ctx, top, dir)
}

// linkIgnored links from dir to the files of the work tree at top that git ignores.
func linkIgnored(ctx context.Context, top, dir string) error {
	ignored, err := git(ctx, top, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The revision's own symbolic links must not lead a write out of the checkout.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name := range strings.SplitSeq(ignored, "\x00") {
		if name != "" {
			linkIfAbsent(root, top, strings.TrimSuffix(name, "/"))
		}
	}
	return nil
}

// linkIfAbsent returns no error: a link that cannot be made is reported by name if it is ever read.
func linkIfAbsent(root *os.Root, top, name string) {
	if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return
	}
	_ = root.Symlink(filepath.Join(top, name), name)
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git: %s", bytes.TrimPrefix(bytes.TrimSpace(failure.Stderr), []byte("fatal: ")))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}
