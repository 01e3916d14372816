package compile

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// inParallel calls do with each number below count, on all processors, until one call fails or the context ends.
func inParallel(ctx context.Context, count int, do func(i int) error) error {
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1)) - 1 }

	workers, ctx := errgroup.WithContext(ctx)
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() error {
			for i := next(); i < count; i = next() {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

// forAll is inParallel for work that cannot fail.
func forAll(count int, do func(i int)) {
	_ = inParallel(context.Background(), count, func(i int) error {
		do(i)
		return nil
	})
}
