// Package interrupt lets a program end on a signal even if its work is stuck where no context reaches, such as
// in a read from a pipe. Work that must not be cut short, because it has files to move or remove, takes a Hold.
package interrupt

import (
	"context"
	"sync"
	"time"
)

// grace is how long work that is merely busy has to notice its context, and end by itself.
const grace = time.Second

// A run is what Run knows of its work.
type run struct {
	mu       sync.Mutex
	holds    sync.WaitGroup
	ending   bool // once it is set, no Hold is given
	cleanups []func()
}

type runKey struct{}

// Run calls work and waits for it. If ctx ends and work does not return soon after its last
// Hold is released, Run leaves it running and returns false. The program should then exit.
func Run(ctx context.Context, work func(context.Context)) (finished bool) {
	r := new(run)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(context.WithValue(ctx, runKey{}, r))
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	r.mu.Lock()
	r.ending = true
	r.mu.Unlock()
	r.holds.Wait()
	select {
	case <-done:
		return true
	case <-time.After(grace):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	return false
}

// Hold makes Run wait until release is called, which may be done more than once. The work in between has to
// watch ctx. Hold fails if ctx has ended.
func Hold(ctx context.Context) (release func(), err error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return func() {}, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ending {
		return nil, context.Canceled
	}
	r.holds.Add(1)
	return sync.OnceFunc(r.holds.Done), nil
}

// IfLeftBehind has Run call cleanup if it gives up on the work, whose deferred calls then never run.
func IfLeftBehind(ctx context.Context, cleanup func()) {
	if r, ok := ctx.Value(runKey{}).(*run); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.cleanups = append(r.cleanups, cleanup)
	}
}

// Whole runs a short change to its end, or not at all if ctx has ended.
func Whole(ctx context.Context, change func() error) error {
	release, err := Hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	return change()
}
