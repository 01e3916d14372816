package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/part/interrupt"
)

// Result is how a step has ended.
type Result string

// The results.
const (
	Done   Result = "done"
	Failed Result = "failed"
	// Unreachable is for a worker that has gone since the plan was made. The run goes on without it.
	Unreachable Result = "unreachable"
)

// An Outcome is a step that was begun.
type Outcome struct {
	Action Action `json:"action"`
	Node   string `json:"node,omitempty"`
	Result Result `json:"result"`
	// Detail is the reason for a failure, or the place of a snapshot.
	Detail string `json:"detail,omitempty"`
}

// Outcomes lists the steps of all plans so far, as they ended.
func (r *Rollout) Outcomes() []Outcome { return r.outcomes }

// Left names the nodes that may still differ from the file, after a plan has run to its end.
func (r *Rollout) Left(plan *Plan) (nodes []string) {
	for _, s := range plan.Steps {
		if !s.isTaken() {
			nodes = append(nodes, s.Node)
		}
	}
	for _, absence := range plan.Unreachable {
		nodes = append(nodes, absence.Node)
	}
	for _, outcome := range r.outcomes {
		if outcome.Result == Unreachable {
			nodes = append(nodes, outcome.Node)
		}
	}
	return nodes
}

// An untouchedError is the absence of a worker to which nothing has been done.
type untouchedError struct{ error }

// Run takes the steps of the last plan. It stops at the first that fails, and lets those in flight finish.
// When the context ends, it withdraws what is not yet in use, and its error says how each node is left.
func (r *Rollout) Run(ctx context.Context, plan *Plan) error {
	if len(plan.Refusals) > 0 {
		return errors.New(plan.Refusals[0])
	}
	release, err := interrupt.Hold(ctx)
	if err != nil {
		return err
	}
	defer release()

	steps := slices.DeleteFunc(slices.Clone(plan.Steps), func(s Step) bool { return !s.isTaken() })
	for _, batch := range runsOf(steps, func(a, b Step) bool { return a.stage == b.stage }) {
		switch stage := batch[0].stage; {
		case stage == concluding || stage == reviving:
			err = r.together(ctx, batch, len(batch))
		case stage.isControl():
			err = r.inTurn(ctx, batch)
		case stage == finishing:
			err = r.together(ctx, batch, 1)
		default:
			err = r.together(ctx, batch, r.options.Parallel)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// together takes steps in their order, some at once.
func (r *Rollout) together(ctx context.Context, steps []Step, width int) error {
	var (
		group     errgroup.Group
		hasFailed atomic.Bool
	)
	group.SetLimit(max(width, 1))
	failures := make([]error, len(steps))
	for i, step := range steps {
		group.Go(func() error {
			if !hasFailed.Load() && ctx.Err() == nil {
				failures[i] = r.take(ctx, step)
				hasFailed.CompareAndSwap(false, failures[i] != nil)
			}
			return nil
		})
	}
	_ = group.Wait() // the failures are kept apart, since each counts
	return cmp.Or(errors.Join(failures...), ctx.Err())
}

// inTurn takes one step at a time, each only if the cluster can spare its node. The lead may move, so it asks anew.
func (r *Rollout) inTurn(ctx context.Context, steps []Step) error {
	for len(steps) > 0 {
		next := 0
		if steps[0].stage != removingDead {
			err := r.awaitPillars(ctx, func() error {
				next = max(slices.IndexFunc(steps, func(s Step) bool { return !leadsEtcd(s.machine) }), 0)
				return r.canSpare(steps[next].machine)
			})
			if err != nil {
				return err
			}
		}
		if err := r.take(ctx, steps[next]); err != nil {
			return err
		}
		steps = slices.Delete(steps, next, next+1)
	}
	return nil
}

// take takes one step, and notes its outcome.
func (r *Rollout) take(ctx context.Context, step Step) error {
	outcome := Outcome{Action: step.Action, Node: step.Node, Result: Done}
	var err error
	if step.machine == nil {
		outcome.Detail, err = r.actOnCluster(ctx, step)
	} else {
		err = r.actOnNode(ctx, step)
	}
	if errors.Is(err, context.Canceled) {
		err = fmt.Errorf("stopped in the step %q; run apply again to carry on", step.Action)
	}
	if err != nil && step.Node != "" {
		err = fmt.Errorf("%s: %w", step.Node, err)
	}

	if absence, ok := errors.AsType[untouchedError](err); ok {
		r.tell(step.Node, "unreachable: %v", absence)
		outcome.Result, outcome.Detail, err = Unreachable, absence.Error(), nil
	} else if err != nil {
		outcome.Result, outcome.Detail = Failed, err.Error()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes = append(r.outcomes, outcome)
	return err
}

func (r *Rollout) actOnCluster(ctx context.Context, step Step) (detail string, err error) {
	switch step.Action {
	case Snapshot:
		return r.snapshot(ctx, nil)
	case RestartDNS:
		return "", r.restartDNS(ctx)
	case Settle:
		return "", r.settle(ctx)
	}
	return "", r.awaitAddons(ctx)
}

func (r *Rollout) actOnNode(ctx context.Context, step Step) error {
	m := step.machine
	if !isControl(m) {
		// A large cluster has more workers than this program may have connections.
		defer r.site.Reach(m).Close()
	}
	if m.Err == nil {
		if err := r.claim(ctx, m); err != nil {
			return err
		}
	}
	switch step.Action {
	case Resume:
		return r.resume(ctx, m)
	case Revert:
		return r.revertOpen(ctx, m)
	case Tidy:
		return r.tidy(ctx, m)
	case Reimage:
		return r.reimage(ctx, step)
	case Remove:
		return r.remove(ctx, step)
	}
	return r.update(ctx, step)
}
