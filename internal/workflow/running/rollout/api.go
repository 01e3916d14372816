package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
)

// withAPI makes a call, which must be safe to repeat, through one control-plane node after another until it works.
// The node that the call is about comes last, since it is the one that restarts.
func (r *Rollout) withAPI(ctx context.Context, about *fleet.Machine, call func(kubeapi.API) error) error {
	err := errors.New("no control-plane node can be reached")
	for _, m := range r.servers(about) {
		if err = call(kubeapi.API{Shell: r.site.Reach(m)}); err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.server = m
			return nil
		}
		if err = fmt.Errorf("the API server of %s: %w", m.Name, err); ctx.Err() != nil {
			break
		}
	}
	return err
}

func (r *Rollout) servers(about *fleet.Machine) []*fleet.Machine {
	r.mu.Lock()
	defer r.mu.Unlock()
	rank := func(m *fleet.Machine) int {
		switch {
		case m == about || isLeaving(m):
			return 3
		case !servesAPI(m):
			return 2
		case m != r.server:
			return 1
		}
		return 0
	}
	servers := filter(r.pillars, func(m *fleet.Machine) bool { return runsAPI(m) && m.Err == nil })
	slices.SortStableFunc(servers, func(a, b *fleet.Machine) int { return cmp.Compare(rank(a), rank(b)) })
	return servers
}

// insist is withAPI for a call that no loop repeats. It outlasts an election in etcd.
func (r *Rollout) insist(
	ctx context.Context, about *fleet.Machine, call func(context.Context, kubeapi.API) error,
) error {
	return poll(ctx, settleTime, func(ctx context.Context) error {
		return r.withAPI(ctx, about, func(api kubeapi.API) error { return call(ctx, api) })
	})
}

// nodeObject returns nil if the machine has none.
func (r *Rollout) nodeObject(ctx context.Context, m *fleet.Machine) (found *kubeapi.Node, err error) {
	err = r.withAPI(ctx, m, func(api kubeapi.API) error {
		nodes, err := api.Nodes(ctx, nodeName(m))
		if len(nodes) > 0 {
			found = &nodes[0]
		}
		return err
	})
	return found, err
}
