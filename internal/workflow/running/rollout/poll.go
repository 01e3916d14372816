package rollout

import (
	"context"
	"errors"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// A finalError ends a poll at once.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// A bleakError is one that waiting is unlikely to cure. It ends a poll once it has lasted for bleakFor.
type bleakError struct{ error }

func (e bleakError) Unwrap() error { return e.error }

const bleakFor = 30 * time.Second

// overtime is how long an attempt may go on after its poll's time is up. To cut it short costs the connection.
const overtime = 5 * time.Second

// poll repeats an attempt until it succeeds, and else returns its last error. It makes at least one.
func poll(ctx context.Context, patience time.Duration, attempt func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, patience+overtime)
	defer cancel()
	start := time.Now()
	hopeful := start
	var last error
	for {
		err := attempt(bounded)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case bounded.Err() != nil && last != nil:
			return last
		case !is[bleakError](err):
			hopeful = time.Now()
		}
		last = err
		waited := time.Since(start)
		if is[finalError](err) || is[*remote.LockedError](err) || waited >= patience || time.Since(hopeful) > bleakFor {
			return err
		}
		// Each attempt takes processor time from a node that is busy starting, so they thin out.
		select {
		case <-time.After(min(50*time.Millisecond+waited/5, 2*time.Second, patience-waited)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// again repeats a read once if its connection turns out to have been lost while it was idle.
func again[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	value, err := read(ctx)
	if errors.Is(err, remote.ErrLost) && ctx.Err() == nil {
		return read(ctx)
	}
	return value, err
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
