// Package outdir replaces the contents of an output folder in one step: files are
// staged, renamed into place, and listed in a manifest that is written last.
package outdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/parbake/parbake/internal/part/output"
)

// Writer stages the new contents of a folder. Write and Copy may be called concurrently.
type Writer struct {
	dir, staging string
	inputs       output.Inputs
	lock         *os.File
	previous     Manifest
	created      []string // folders that Close removes again if nothing was committed

	mu      sync.Mutex
	files   []string
	private []string // the paths of the files that hold credentials
}

// Open starts to stage files for dir, which it creates if need be. It waits for
// any other run that writes there. No file will replace one of the inputs. Always call Close.
func Open(dir string, inputs ...output.Input) (*Writer, error) {
	var err error
	dir = filepath.Clean(dir)
	w := &Writer{dir: dir, staging: filepath.Join(dir, ".parbake-staging"), inputs: inputs}
	if w.created, err = w.inputs.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if w.lock, err = os.Open(dir); err != nil {
		return nil, err
	}
	// Some network file systems have no locks, and one run at a time is the rule anyway.
	_ = syscall.Flock(int(w.lock.Fd()), syscall.LOCK_EX)

	w.previous, err = ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		w.previous = Manifest{Complete: true}
		err = nil
	}
	// A run that was killed has left its staged keys behind.
	err = errors.Join(err, os.RemoveAll(w.staging), os.Mkdir(w.staging, 0o700), output.IgnoreAll(w.staging))
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Write stages a file. Its name may lead into subfolders.
func (w *Writer) Write(name string, data []byte, mode fs.FileMode) error {
	path, err := w.stage(name)
	if err != nil {
		return err
	}
	if output.IsPrivate(mode) {
		w.mu.Lock()
		w.private = append(w.private, filepath.Join(w.dir, name))
		w.mu.Unlock()
	}
	return os.WriteFile(path, data, mode)
}

// Copy stages a large public file, as a hard link where the file system allows it.
func (w *Writer) Copy(name, source string) error {
	path, err := w.stage(name)
	if err != nil {
		return err
	}
	if os.Link(source, path) == nil {
		return nil
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (w *Writer) stage(name string) (string, error) {
	if leavesFolder(name) {
		return "", fmt.Errorf("%q would leave the output folder", name)
	}
	w.mu.Lock()
	w.files = append(w.files, name)
	w.mu.Unlock()
	path := filepath.Join(w.staging, name)
	if filepath.Dir(name) == "." {
		return path, nil
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o755)
}

// Commit moves the staged files into place. Of the files that the earlier manifest
// lists and this run did not write, it removes and returns those that stale accepts,
// unless an input or a link has taken their place.
func (w *Writer) Commit(stale func(name string) bool) (removed []string, err error) {
	slices.Sort(w.files)
	w.files = slices.Compact(w.files)
	guard := w.inputs.Guard()
	var kept []string
	for _, name := range w.previous.Files {
		if _, written := slices.BinarySearch(w.files, name); written {
			continue
		}
		if stale(name) && guard.Check(filepath.Join(w.dir, name)) == nil {
			removed = append(removed, name)
		} else {
			kept = append(kept, name)
		}
	}
	moves, err := w.prepare(guard)
	if err != nil {
		return nil, err
	}

	during := Manifest{Complete: false, Files: slices.Concat(w.files, kept, removed)}
	if err := during.write(w.dir); err != nil {
		return nil, err
	}
	if err := moves.Apply(); err != nil {
		return nil, err
	}
	for _, name := range removed {
		if err := os.Remove(filepath.Join(w.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	// Files kept from an interrupted run may be of either generation.
	after := Manifest{Complete: w.previous.Complete || len(kept) == 0, Files: slices.Concat(w.files, kept)}
	return removed, after.write(w.dir)
}

// prepare does all that may refuse the staged files, before any of them moves.
func (w *Writer) prepare(guard *output.Guard) (output.Moves, error) {
	var moves []output.Move
	folders := map[string]bool{}
	for _, name := range w.files {
		place := filepath.Join(w.dir, name)
		moves = append(moves, output.Move{From: filepath.Join(w.staging, name), To: place})
		folders[filepath.Dir(place)] = true
	}
	accepted, err := guard.Accept(moves...)
	if err != nil {
		return output.Moves{}, err
	}
	if err := guard.Check(filepath.Join(w.dir, ManifestName)); err != nil {
		return output.Moves{}, err
	}
	for folder := range folders {
		created, err := w.inputs.MkdirAll(folder, 0o755)
		if err != nil {
			return output.Moves{}, err
		}
		w.created = append(created, w.created...)
	}
	return accepted, output.KeepOutOfGit(w.private...)
}

// All is the stale test of a run that writes everything: whatever it did not write is gone.
func All(string) bool { return true }

// None is the stale test of a run that writes only a part.
func None(string) bool { return false }

// Close drops whatever was not committed.
func (w *Writer) Close() error {
	err := os.RemoveAll(w.staging)
	for _, dir := range w.created {
		_ = os.Remove(dir) // fails, rightly, once it holds output
	}
	return errors.Join(err, w.lock.Close())
}
