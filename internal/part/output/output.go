// Package output puts every file that parbake writes in its place. A file appears
// whole or not at all, never in the place of an input, a link or a device, and
// one that only its owner may read is kept out of git.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Move takes a finished file to its place, on the same file system.
type Move struct{ From, To string }

// Moves have had their places checked. Applying them is the one way in which an output gets its name.
type Moves struct{ list []Move }

// Accept returns the moves, if Check accepts every place.
func (g *Guard) Accept(moves ...Move) (Moves, error) {
	for _, move := range moves {
		if err := g.Check(move.To); err != nil {
			return Moves{}, err
		}
	}
	return Moves{list: moves}, nil
}

// Apply renames the files.
func (moves Moves) Apply() error {
	for _, move := range moves.list {
		if err := os.Rename(move.From, move.To); err != nil {
			return cannotWrite(move.To, err)
		}
	}
	return nil
}

// Replace moves files to their places. It moves nothing unless Check accepts every place.
func (inputs Inputs) Replace(moves ...Move) error {
	accepted, err := inputs.Guard().Accept(moves...)
	if err != nil {
		return err
	}
	return accepted.Apply()
}

// IsPrivate reports whether a mode is that of a credential.
func IsPrivate(mode fs.FileMode) bool { return mode&0o077 == 0 }

// WriteFile writes data to path, whose folder must exist. A public file that is
// there already keeps its permissions.
func (inputs Inputs) WriteFile(path string, data []byte, mode fs.FileMode) error {
	if err := inputs.Check(path); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(folderOf(path), ".parbake-")
	if err != nil {
		return cannotWrite(path, err)
	}
	defer os.RemoveAll(scratch)
	if err := IgnoreAll(scratch); err != nil {
		return cannotWrite(path, err)
	}
	staged := inFolder(scratch, "staged")
	if err := writeSynced(staged, data, mode); err != nil {
		return cannotWrite(path, err)
	}
	if IsPrivate(mode) {
		if err := KeepOutOfGit(path); err != nil {
			return err
		}
	} else if old, err := os.Stat(path); err == nil {
		if err := os.Chmod(staged, old.Mode().Perm()); err != nil {
			return cannotWrite(path, err)
		}
	}
	return inputs.Replace(Move{From: staged, To: path})
}

// WriteFile writes a file whose name parbake chose, so that no input can be in its place.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return Inputs{}.WriteFile(path, data, mode)
}

// Create is WriteFile for a name that must be free. If it is not, the error is fs.ErrExist.
func Create(path string, data []byte, mode fs.FileMode) error {
	return Exclusive(path, func() error {
		if _, err := os.Lstat(path); err == nil {
			return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
		}
		return WriteFile(path, data, mode)
	})
}

// MkdirAll makes a folder for outputs, and those above it. None takes the name
// of an input that is yet to be made. It returns the new folders, innermost first.
func (inputs Inputs) MkdirAll(path string, mode fs.FileMode) (created []string, err error) {
	for missing := path; ; missing = folderOf(missing) {
		if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) || missing == folderOf(missing) {
			break
		}
		created = append(created, missing)
	}
	if err := inputs.Check(created...); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; choose another output", path)
	}
	return created, os.MkdirAll(path, mode)
}

func writeSynced(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// cannotWrite names the output in an error that is about a temporary file.
func cannotWrite(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// folderOf and inFolder leave ".." to the kernel. filepath.Dir and filepath.Join
// would cancel it against a link, and so name another folder.
func folderOf(path string) string {
	folder, _ := filepath.Split(trimSlashes(path))
	if folder == "" {
		return "."
	}
	return trimSlashes(folder)
}

func inFolder(folder, name string) string {
	if folder == "." {
		return name
	}
	return folder + "/" + name
}

func trimSlashes(path string) string {
	for len(path) > 1 && path[len(path)-1] == '/' {
		path = path[:len(path)-1]
	}
	return path
}
