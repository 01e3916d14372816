package artifact

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Cache is a folder of verified downloads, each under its publisher's host and
// path. Any web server that serves the folder is a mirror. Names that start
// with a dot are unfinished downloads.
type Cache string

// DefaultCache returns the folder "parbake" in the user's cache folder.
func DefaultCache() (Cache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no default cache folder: %w", err)
	}
	return Cache(filepath.Join(dir, "parbake")), nil
}

// File returns the local name of a path in the mirror layout. It always lies
// inside the cache.
func (c Cache) File(path string) string {
	return filepath.Join(string(c), filepath.Clean("/"+path))
}

// Has reports whether the cache holds a finished download of path.
func (c Cache) Has(path string) bool {
	info, err := os.Stat(c.File(path))
	return err == nil && info.Mode().IsRegular()
}

// partial returns the name under which path grows until it is verified.
func (c Cache) partial(path string) string {
	dir, name := filepath.Split(c.File(path))
	return filepath.Join(dir, "."+name+".partial")
}

// lock creates the folder of path and waits until no other fetch works in it.
func (c Cache) lock(ctx context.Context, path string) (unlock func(), err error) {
	name := filepath.Dir(c.File(path))
	if err := os.MkdirAll(name, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	for {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = sleep(ctx, 50*time.Millisecond)
			if err == nil {
				continue
			}
		}
		if err != nil {
			dir.Close()
			return nil, fmt.Errorf("lock %s: %w", name, err)
		}
		return func() { dir.Close() }, nil
	}
}
