package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// bootTime is the least that a node gets to boot its former config.
const bootTime = 2 * time.Minute

var errWasConfirmed = errors.New("the change was confirmed after all")

// end draws the consequence of a trial.
func (t *trial) end(ctx context.Context, obstacle error) error {
	if obstacle != nil {
		if err := t.fail(ctx, obstacle); !errors.Is(err, errWasConfirmed) {
			return err
		}
	}
	t.passed(t.machine, t.report)
	if isControl(t.machine) {
		t.mu.Lock()
		t.machine.Record = t.record
		t.mu.Unlock()
	}
	t.tell(t.machine.Name, "confirmed")
	for _, p := range t.report.Problems {
		if p.Topic != addonsUnit {
			t.tell(t.machine.Name, "as before the change, %s", p.Message)
		}
	}
	return t.uncordon(ctx, t.machine)
}

// fail has the node go back, and returns the story.
func (t *trial) fail(ctx context.Context, obstacle error) error {
	if ctx.Err() != nil {
		return t.leftOpen("stopped")
	}
	if is[*remote.LockedError](obstacle) {
		return t.leftOpen(obstacle.Error())
	}
	journal := t.lastLines(ctx)
	err := t.takeBack(ctx, obstacle.Error())
	if errors.Is(err, errWasConfirmed) {
		return err
	}
	why := obstacle.Error()
	if errors.Is(obstacle, errWentBack) {
		why = cmp.Or(t.reason, why)
	} else if t.reason != "" && !strings.Contains(t.reason, why) {
		why += "\nThe node says: " + t.reason
	}
	story := strings.TrimSpace("the change failed: " + why + "\n" + journal)
	if err != nil {
		return fmt.Errorf("%s\n%w", story, err)
	}
	return fmt.Errorf("%s\n%s has reverted to the config that it had", story, t.machine.Name)
}

func (t *trial) leftOpen(why string) error {
	return fmt.Errorf("%s before the change was confirmed; the node reverts by itself %v after its switch "+
		"or its boot, unless apply runs again and carries on", why, t.nodeTimeout())
}

// lastLines reads the journal before a revert adds to it.
func (t *trial) lastLines(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, tidyingTime)
	defer cancel()
	var all []string
	for _, p := range t.problems {
		if lines := strings.TrimSpace(health.LastLines(ctx, t.node, p)); lines != "" {
			all = append(all, lines)
		}
	}
	return strings.Join(all, "\n")
}

// takeBack orders the revert and waits for it. A node that cannot be reached reverts once its own time is up.
func (t *trial) takeBack(ctx context.Context, reason string) error {
	m := t.machine
	t.tell(m.Name, "reverting")
	t.disturb(m)
	isOrdered := reason == ""
	err := poll(ctx, t.nodeTimeout()+max(t.options.Timeout, bootTime), func(ctx context.Context) error {
		if !isOrdered {
			// It refuses if it is past that already, which the phase shows.
			err := t.node.Revert(ctx, reason)
			if isOrdered = err == nil; !isOrdered && !is[*remote.ExitError](err) {
				return err
			}
		}
		return t.checkReverted(ctx)
	})
	switch {
	case errors.Is(err, errWasConfirmed):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("stopped while %s reverts, which it finishes by itself; run apply again to tidy up", m.Name)
	case err != nil:
		return fmt.Errorf("%s has not been seen to revert (%w); look at its console", m.Name, err)
	}
	t.tell(m.Name, "reverted")
	_ = t.node.Forget(ctx) // the next run clears it too
	return errors.Join(t.restoreLabels(ctx), t.uncordon(ctx, m))
}

func (t *trial) checkReverted(ctx context.Context) error {
	state, err := t.node.Await(ctx, glance)
	if err != nil {
		return err
	}
	t.reason = strings.TrimSpace(state.Reason)
	if state.Phase.IsInFlight() {
		return fmt.Errorf("its change is still in the phase %q", state.Phase)
	}
	if t.isConfirmed(state) {
		return finalError{errWasConfirmed}
	}
	return nil
}
