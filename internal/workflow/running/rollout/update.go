package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// tidyingTime is how long a run that has to stop goes on, to withdraw what is not yet in use.
const tidyingTime = 30 * time.Second

// nodeTimeout is when a node reverts by itself. That is after apply has given up, so the two do not race.
func (r *Rollout) nodeTimeout() time.Duration {
	return r.options.Timeout + min(max(r.options.Timeout/10, 2*overtime), time.Minute)
}

// update changes one node in place.
func (r *Rollout) update(ctx context.Context, step Step) error {
	m, n := step.machine, r.site.Reach(step.machine)
	found, err := r.inspectAsPlanned(ctx, step)
	if err != nil {
		return err
	}
	if len(found.differences) == 0 {
		return r.tidy(ctx, m)
	}
	change, err := found.mend(drift.MendOptions{EtcdStays: r.isLastOfEtcdMinor(m)})
	if err != nil {
		return err
	}
	t := &trial{Rollout: r, machine: m, node: n, record: found.wanted}
	if t.note, err = r.noteOf(ctx, m, found.differences, change); err != nil {
		return err
	}
	change.Timeout = r.nodeTimeout()
	change.Note, _ = json.Marshal(t.note) // a note always encodes

	if err := r.stageAndDrain(ctx, step, change); err != nil {
		return r.withdraw(ctx, m, err)
	}
	r.tell(m.Name, "switching")
	r.disturb(m)
	// If the order is lost on its way, the trial finds the node staged, and gives it again.
	if err := n.Switch(ctx); is[*remote.ExitError](err) {
		return t.end(ctx, err)
	}
	if change.Reboot {
		r.tell(m.Name, "rebooting")
	}
	return t.end(ctx, t.pass(ctx))
}

// inspectAsPlanned fails unless all that the node needs now is in the plan to which the user has agreed.
func (r *Rollout) inspectAsPlanned(ctx context.Context, step Step) (*inspection, error) {
	found, err := again(ctx, r.site.Reach(step.machine).Inspect)
	if err != nil {
		return nil, absenceOf(step.machine, err)
	}
	const remedy = "nothing was done to it; run apply again"
	if found.own.Digest != step.digest {
		return nil, errors.New("it has got another config since the plan was made, so " + remedy)
	}
	for _, d := range found.differences {
		isPlanned := slices.ContainsFunc(step.Differences, func(p drift.Difference) bool { return p.Name == d.Name })
		if !isPlanned || record.Harsher(step.Effect, d.Effect) != step.Effect {
			return nil, fmt.Errorf("%q has changed on it since the plan was made, so %s", d.Name, remedy)
		}
	}
	return found, nil
}

// isLastOfEtcdMinor reports whether the cluster moves to a new minor of etcd with this member, and so for good.
func (r *Rollout) isLastOfEtcdMinor(m *fleet.Machine) bool {
	wanted := minorOf(m.WantedFacts[record.EtcdVersion])
	if !runsEtcd(m) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	behind := filter(r.pillars, func(member *fleet.Machine) bool {
		minor := minorOf(member.Facts[record.EtcdVersion])
		return minor != 0 && minor < wanted
	})
	return len(behind) == 1 && behind[0] == m
}

func (r *Rollout) stageAndDrain(ctx context.Context, step Step, change *transaction.Change) error {
	m := step.machine
	r.tell(m.Name, "staging")
	began := time.Now()
	if err := r.site.Reach(m).Stage(ctx, change); err != nil {
		return fmt.Errorf("staging failed: %w", err)
	}
	if step.Drains && change.Reboot {
		if err := r.drain(ctx, m); err != nil {
			return err
		}
	}
	if isControl(m) && step.stage != reviving && time.Since(began) > freshFor {
		return r.awaitPillars(ctx, func() error { return r.canSpare(m) })
	}
	return ctx.Err()
}

// withdraw undoes what was done to a node before its change was in use, even if the run has been told to stop.
func (r *Rollout) withdraw(ctx context.Context, m *fleet.Machine, cause error) error {
	if ctx.Err() != nil {
		cause = errors.New("stopped")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	if !isLeaving(m) {
		_, _ = again(ctx, func(ctx context.Context) (any, error) { // the next Stage clears it too
			return nil, r.site.Reach(m).Forget(ctx)
		})
	}
	return errors.Join(fmt.Errorf("%w\n%s is as it was", cause, m.Name), r.uncordon(ctx, m))
}

func (r *Rollout) tidy(ctx context.Context, m *fleet.Machine) error {
	if phaseOf(m) != transaction.None {
		if err := r.site.Reach(m).Forget(ctx); err != nil {
			return err
		}
	}
	return r.uncordon(ctx, m)
}

// resume carries on with the trial of an earlier run. If the node goes back by itself, the next plan tries anew.
func (r *Rollout) resume(ctx context.Context, m *fleet.Machine) error {
	t := r.openTrial(m)
	err := t.pass(ctx)
	if errors.Is(err, errWentBack) {
		err = t.takeBack(ctx, "")
		r.tell(m.Name, "it had given up the change: %s", t.reason)
		return err
	}
	return t.end(ctx, err)
}

func (r *Rollout) revertOpen(ctx context.Context, m *fleet.Machine) error {
	return r.openTrial(m).takeBack(ctx, "a later apply found the change unconfirmed")
}

func (r *Rollout) openTrial(m *fleet.Machine) *trial {
	t := &trial{Rollout: r, machine: m, node: r.site.Reach(m)}
	if json.Unmarshal(m.Transaction.Note, &t.note) != nil {
		// With no note, every check is made, and no label is taken back.
		t.note = note{Effect: record.Reboot, NeedsLogin: true}
		t.note.Labels, t.note.Taints = m.Facts[record.KubeletLabels], m.Facts[record.KubeletTaints]
	}
	return t
}
