// Package outdir replaces the contents of an output folder in one step: files are
// staged, renamed into place, and listed in a manifest that is written last.
package outdir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/parbake/parbake/internal/part/interrupt"
	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/workflow/report"
)

// Options say who writes in a folder.
type Options struct {
	// Command is the one that writes, such as "export packer". It never removes the files of another.
	Command string
	// Inputs are the files that no output may replace.
	Inputs output.Inputs
	// Report hears of other commands' files in the folder, before anything moves.
	Report report.Func
}

// Writer stages the new contents of a folder. Write and Copy may be called concurrently.
type Writer struct {
	dir, staging string
	options      Options
	// interrupted fails once the context of Open has ended.
	interrupted func() error
	release     func()
	folder      *os.File // locked, and nil once the Writer is closed
	previous    Manifest
	created     []string // folders that Close removes again if nothing was committed

	mu      sync.Mutex
	files   []string
	private []string // the paths of the files that hold credentials
}

// Open starts to stage files for dir, which it creates if need be. It waits for any other
// run that writes there. Once ctx has ended, nothing more is staged or committed. Always call Close.
func Open(ctx context.Context, dir string, options Options) (*Writer, error) {
	release, err := interrupt.Hold(ctx)
	if err != nil {
		return nil, err
	}
	dir = filepath.Clean(dir)
	w := &Writer{
		dir:         dir,
		staging:     filepath.Join(dir, ".parbake-staging"),
		options:     options,
		interrupted: ctx.Err,
		release:     release,
	}
	if err := w.lock(ctx); err != nil {
		release()
		return nil, err
	}
	w.previous, err = ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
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
	return errors.Join(w.copyInPieces(to, from), to.Close())
}

func (w *Writer) copyInPieces(to, from *os.File) error {
	const piece = 16 << 20
	for w.interrupted() == nil {
		if _, err := io.CopyN(to, from, piece); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return w.interrupted()
}

func (w *Writer) stage(name string) (string, error) {
	if err := w.interrupted(); err != nil {
		return "", err
	}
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

// Close drops whatever was not committed. It may be called more than once.
func (w *Writer) Close() error {
	if w.folder == nil {
		return nil
	}
	defer w.release()
	err := os.RemoveAll(w.staging)
	for _, dir := range w.created {
		_ = os.Remove(dir) // fails, rightly, once it holds output
	}
	err = errors.Join(err, w.folder.Close())
	w.folder = nil
	return err
}
