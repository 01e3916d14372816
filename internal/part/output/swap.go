package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// ErrChanged says that a file is no longer as it was read.
var ErrChanged = errors.New("another command has changed it since this one read it")

// Swap gives an input new contents, in one step, if it still has the old ones. A link stays a link.
// The change is on the disk when Swap returns, so a power cut cannot put a later write before it.
func Swap(path string, old, data []byte, mode fs.FileMode) error {
	path = Follow(path)
	return Exclusive(path, func() error {
		present, err := os.ReadFile(path)
		if err != nil {
			return cannotWrite(path, err)
		}
		if !bytes.Equal(present, old) {
			return fmt.Errorf("will not write %s: %w", path, ErrChanged)
		}
		if IsPrivate(mode) {
			if err := KeepOutOfGit(path); err != nil {
				return err
			}
		}
		if err := replaceDurably(path, data, mode); err != nil {
			return cannotWrite(path, err)
		}
		return nil
	})
}

func replaceDurably(path string, data []byte, mode fs.FileMode) error {
	scratch, err := os.MkdirTemp(folderOf(path), ".parbake-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := IgnoreAll(scratch); err != nil {
		return err
	}
	staged := inFolder(scratch, "staged")
	if err := writeSynced(staged, data, mode); err != nil {
		return err
	}
	if err := os.Rename(staged, path); err != nil {
		return err
	}
	// Some file systems cannot sync a folder, and the file has its new contents by now.
	if folder, err := os.Open(folderOf(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}
