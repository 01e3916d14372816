package remote

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// Lock takes the machine's lock for as long as the session lasts. The machine gives it up when the connection ends,
// and within a minute if it falls silent. If another session keeps it for three seconds, the error is a *LockedError.
func (s *Session) Lock(ctx context.Context, holder string) error {
	if s.locked.Load() && !s.Ended() {
		return nil
	}
	a, err := s.ask(ctx, appendRequest(nil, verbLock, printable(holder)), errorsLimit)
	switch {
	case err != nil:
		return err
	case a.code == lockedCode:
		return &LockedError{Holder: cmp.Or(printable(a.errors), "another run")}
	case a.code != 0:
		return fmt.Errorf("cannot take its lock in /run: flock ended with exit code %d", a.code)
	}
	if !s.locked.Swap(true) {
		go s.beat(time.NewTicker(heartbeat))
	}
	return nil
}

// A LockedError tells who has a machine's lock.
type LockedError struct{ Holder string }

func (e *LockedError) Error() string { return "it is locked by " + e.Holder }

// heartbeat fits several times into the silence that serveScript bears.
var heartbeat = 10 * time.Second

// beat tells the node that the lock's holder is alive.
func (s *Session) beat(ticker *time.Ticker) {
	defer ticker.Stop()
	for {
		select {
		case <-s.ssh.done:
			return
		case <-ticker.C:
			// An os.File does not mix two writes. If this one fails, so will the next command.
			_, _ = s.ssh.stdin.Write(appendRequest(nil, verbBeat, ""))
		}
	}
}
