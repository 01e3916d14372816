package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Exclusive runs change while no other process is in Exclusive for the same file.
// The others wait, so change should only read and write that file.
func Exclusive(path string, change func() error) error {
	// The file itself cannot carry the lock, since each write replaces it.
	marker := inFolder(folderOf(path), "."+filepath.Base(path)+".busy")
	for {
		lock := flock.New(marker, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		if err := lock.Lock(); err != nil {
			return cannotWrite(path, err)
		}
		held, err := lock.Stat()
		if err != nil {
			return errors.Join(err, lock.Unlock())
		}
		current, err := os.Stat(marker)
		if err == nil && os.SameFile(held, current) {
			return errors.Join(change(), os.Remove(marker), lock.Unlock())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(err, lock.Unlock())
		}
		// The holder before us has removed this marker, so it keeps nobody out.
		if err := lock.Unlock(); err != nil {
			return err
		}
	}
}
