package interrupt_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parbake/parbake/internal/part/interrupt"
)

func TestStuckWorkIsLeftBehindOnlyAfterItsHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		stuck := make(chan struct{})
		defer close(stuck)
		start := time.Now()
		finished := interrupt.Run(ctx, func(ctx context.Context) {
			_ = interrupt.Whole(ctx, func() error {
				cancel()
				time.Sleep(time.Minute)
				return nil
			})
			<-stuck
		})
		if waited := time.Since(start); finished || waited != time.Minute+time.Second {
			t.Errorf("finished is %t after %s", finished, waited)
		}
	})
}

func TestNoChangeBeginsAfterTheEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var err error
	finished := interrupt.Run(ctx, func(ctx context.Context) {
		cancel()
		err = interrupt.Whole(ctx, func() error { return errors.New("the change began") })
	})
	if !finished || !errors.Is(err, context.Canceled) {
		t.Errorf("finished is %t, with %v", finished, err)
	}
}
