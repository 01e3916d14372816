package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

const (
	// settleTime is what etcd and the API servers get to steady themselves after a member has restarted:
	// a few elections of up to 10 s, and the API servers' next readiness checks.
	settleTime = time.Minute
	// freshFor is how long a report of health stands, if no pillar has been changed since.
	freshFor = 2 * time.Second
)

// awaitPillars asks the pillars for their health until their state passes a test.
func (r *Rollout) awaitPillars(ctx context.Context, test func() error) error {
	return poll(ctx, min(settleTime, r.options.Timeout), func(ctx context.Context) error {
		stale := filter(r.pillars, func(m *fleet.Machine) bool { return time.Since(r.checked[m]) > freshFor })
		// One that leaves is judged by those that stay.
		inParallel(slices.DeleteFunc(slices.Clone(stale), isLeaving), func(m *fleet.Machine) { r.refresh(ctx, m) })
		for _, m := range filter(stale, isLeaving) {
			r.refresh(ctx, m)
		}
		for _, m := range r.pillars {
			if is[*remote.LockedError](m.Err) {
				return fmt.Errorf("another apply is at work on %s: %w", m.Name, m.Err)
			}
		}
		err := test()
		if err != nil {
			clear(r.checked)
		}
		return err
	})
}

func (r *Rollout) canSpare(m *fleet.Machine) error {
	if m.Err != nil {
		return errors.New(ailment(m))
	}
	return mayTouch(m, r.pillars)
}

// refresh asks a pillar for its health.
func (r *Rollout) refresh(ctx context.Context, m *fleet.Machine) {
	if !isLeaving(m) {
		m.Health, m.Err = again(ctx, func(ctx context.Context) (*health.Report, error) {
			return r.site.Reach(m).Check(ctx, m.Record)
		})
		return
	}
	m.Health = &health.Report{}
	if m.Kube != nil && !m.Kube.Ready {
		m.Health.Problems = []health.Problem{{Topic: health.APIServer, Message: "its Node is not Ready"}}
	}
	if asker := r.otherMember(m); isMember(m) && asker != nil {
		answering, _ := etcdapi.Answering(ctx, r.site.Reach(asker)) // the asker's own report tells of its trouble
		if !slices.Contains(answering, m.Member.Address) {
			m.Health.Problems = []health.Problem{{Topic: health.Etcd, Message: "its etcd does not answer"}}
		}
	}
}

// otherMember returns a member of etcd that works and stays, and is not this one. It may return nil.
func (r *Rollout) otherMember(than *fleet.Machine) *fleet.Machine {
	for _, m := range r.survey.Machines {
		if m != than && !isLeaving(m) && servesEtcd(m) {
			return m
		}
	}
	return nil
}

// disturb notes that a machine is about to change, which may bear on the health of all pillars.
func (r *Rollout) disturb(m *fleet.Machine) {
	if isControl(m) {
		r.mu.Lock()
		defer r.mu.Unlock()
		clear(r.checked)
	}
}

// passed keeps the report with which a machine has passed its change.
func (r *Rollout) passed(m *fleet.Machine, report *health.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.Health, m.Facts, m.Digest, m.Transaction = report, m.WantedFacts, m.WantedDigest, nil
	if isControl(m) {
		r.checked[m] = time.Now()
	}
}

// claim takes the lock of a machine that is about to change.
func (r *Rollout) claim(ctx context.Context, m *fleet.Machine) error {
	_, err := again(ctx, func(ctx context.Context) (any, error) { return nil, r.site.Reach(m).Lock(ctx) })
	return absenceOf(m, err)
}

// absenceOf lets the run go on if a worker, to which nothing has been done yet, cannot be reached.
func absenceOf(m *fleet.Machine, err error) error {
	if !isControl(m) && errors.Is(err, remote.ErrUnreachable) {
		return untouchedError{err}
	}
	return err
}

// snapshot saves etcd's data on a member, and returns the place. It avoids a member that is about to be wiped.
func (r *Rollout) snapshot(ctx context.Context, wiped *fleet.Machine) (place string, err error) {
	members := filter(r.pillars, func(m *fleet.Machine) bool {
		return m != wiped && !isLeaving(m) && runsEtcd(m) && m.Err == nil
	})
	working := filter(members, servesEtcd)
	if len(working) > 0 {
		members = working
	}
	var failures []error
	for _, m := range members {
		path, err := etcdapi.Snapshot(ctx, r.site.Reach(m))
		if err == nil {
			r.snapshotOn, r.snapshotAt = m, time.Now()
			r.tell("etcd", "saved a snapshot on %s as %s", m.Name, path)
			return m.Name + ":" + path, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", m.Name, err))
	}
	if len(working) == 0 && ctx.Err() == nil {
		// The change may be what etcd needs.
		r.tell("etcd", "no snapshot, since no member works")
		return "", nil
	}
	return "", fmt.Errorf("no member of etcd could save a snapshot:\n%w", errors.Join(failures...))
}
