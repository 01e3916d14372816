package outdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/parbake/parbake/internal/part/output"
)

// Commit moves the staged files into place, and closes the Writer. Of the files that this command wrote earlier
// and not now, it removes and returns those that stale accepts, unless an input or a link has taken their place.
func (w *Writer) Commit(stale func(name string) bool) (removed []string, err error) {
	slices.Sort(w.files)
	w.files = slices.Compact(w.files)
	guard := w.options.Inputs.Guard()
	change := w.plan(func(name string) bool { return stale(name) && guard.Check(filepath.Join(w.dir, name)) == nil })
	if err := w.options.Report(change.problems); err != nil {
		return nil, err
	}
	// This is the last moment at which the folder is as it was.
	if err := w.interrupted(); err != nil {
		return nil, err
	}
	moves, err := w.prepare(guard)
	if err != nil {
		return nil, err
	}

	during := change.manifest(w.options.Command, Listing{Files: slices.Concat(w.files, change.removed)})
	if err := during.write(w.dir); err != nil {
		return nil, err
	}
	if err := moves.Apply(); err != nil {
		return nil, err
	}
	for _, name := range change.removed {
		if err := os.Remove(filepath.Join(w.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	after := change.manifest(w.options.Command, Listing{Complete: true, Files: w.files})
	return change.removed, errors.Join(after.write(w.dir), w.Close())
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
		created, err := w.options.Inputs.MkdirAll(folder, 0o755)
		if err != nil {
			return output.Moves{}, err
		}
		w.created = append(created, w.created...)
	}
	return accepted, output.KeepOutOfGit(w.private...)
}
