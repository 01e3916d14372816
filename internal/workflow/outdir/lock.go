package outdir

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// lock creates the folder if need be, and waits for any other run that writes there.
func (w *Writer) lock(ctx context.Context) (err error) {
	for {
		if w.created, err = w.options.Inputs.MkdirAll(w.dir, 0o755); err != nil {
			return err
		}
		if w.folder, err = os.Open(w.dir); err != nil {
			return err
		}
		if err := waitForLock(ctx, w.folder); err != nil {
			return errors.Join(err, w.folder.Close())
		}
		if isStillAt(w.folder, w.dir) {
			return nil
		}
		// The run before this one made the folder, wrote nothing and removed it.
		if err := w.folder.Close(); err != nil {
			return err
		}
	}
}

// waitForLock asks again and again, since nothing ends a flock that waits.
func waitForLock(ctx context.Context, folder *os.File) error {
	// Any other error is that of a network file system with no locks, where one run at a time is the rule.
	for errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func isStillAt(folder *os.File, path string) bool {
	held, heldErr := folder.Stat()
	current, currentErr := os.Stat(path)
	return heldErr != nil || currentErr == nil && os.SameFile(held, current)
}
