package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/parbake/parbake/internal/part/output"
)

// workspace is a private folder beside the output, in which the image is made.
// Its name is fixed, so that the next bake clears what a killed one left.
type workspace struct {
	dir  string
	lock *os.File
}

func newWorkspace(out string) (*workspace, error) {
	parent, name := filepath.Split(out)
	w := &workspace{dir: filepath.Join(parent, "."+name+".baking")}
	err := os.Mkdir(w.dir, 0o700)
	existed := errors.Is(err, fs.ErrExist)
	if err != nil && !existed {
		return nil, fmt.Errorf("cannot write %s: %w", out, errors.Unwrap(err))
	}
	if w.lock, err = os.OpenFile(w.dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0); err != nil {
		return nil, err
	}
	if err := w.claim(out, existed); err != nil {
		w.lock.Close()
		return nil, err
	}
	return w, nil
}

func (w *workspace) claim(out string, existed bool) error {
	busy := errors.Is(syscall.Flock(int(w.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	locked, err := w.lock.Stat()
	if err != nil {
		return err
	}
	if current, err := os.Lstat(w.dir); busy || err != nil || !os.SameFile(locked, current) {
		return fmt.Errorf("another bake is writing %s", out)
	}
	// In a shared folder, someone else may have made it first.
	if existed && int(locked.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is in the way and belongs to another user", w.dir)
	}
	leftovers, err := w.lock.Readdirnames(0)
	for _, name := range leftovers {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.dir, name)))
	}
	return errors.Join(err, output.IgnoreAll(w.dir))
}

func (w *workspace) remove() {
	os.RemoveAll(w.dir)
	w.lock.Close()
}
