package rollout

import (
	"context"
	"fmt"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
)

// drain cordons a node and evicts its pods. Each call is short, so that other nodes' calls get their turn.
func (r *Rollout) drain(ctx context.Context, m *fleet.Machine) error {
	r.tell(m.Name, "draining")
	// An answer can be lost, so the node counts as cordoned from here on.
	m.Kube.CordonedByApply = true
	err := r.insist(ctx, m, func(ctx context.Context, api kubeapi.API) error { return api.Cordon(ctx, nodeName(m)) })
	if err != nil {
		return fmt.Errorf("cordoning failed: %w", err)
	}
	// Only a kubelet that runs reports that a pod has ended.
	waits := m.Err == nil && m.Kube.Ready
	var staying []string
	err = poll(ctx, r.options.DrainTimeout, func(ctx context.Context) (err error) {
		staying, err = r.evictPods(ctx, m, waits)
		return err
	})
	if err != nil {
		return fmt.Errorf("the drain did not end within %v (--drain-timeout): %w", r.options.DrainTimeout, err)
	}
	if len(staying) > 0 {
		r.tell(m.Name, "no controller would replace %s, which is not evicted", list(staying))
	}
	return nil
}

// evictPods asks once for each pod to go, and fails while any is left. It returns those that have no controller.
// To evict one of those would destroy it, so its budget is only asked, and it starts again with its node.
func (r *Rollout) evictPods(ctx context.Context, m *fleet.Machine, waits bool) (staying []string, err error) {
	var pods []kubeapi.Pod
	err = r.withAPI(ctx, m, func(api kubeapi.API) (err error) {
		pods, err = api.PodsToDrain(ctx, nodeName(m))
		return err
	})
	if err != nil {
		return nil, err
	}
	var left []string
	for _, pod := range pods {
		var refusal string
		if !pod.IsEnding {
			err := r.withAPI(ctx, m, func(api kubeapi.API) (err error) {
				refusal, err = api.Evict(ctx, pod, kubeapi.EvictOptions{DryRun: !pod.HasController})
				return err
			})
			if err != nil {
				refusal = err.Error()
			}
		}
		switch {
		case refusal != "":
			left = append(left, fmt.Sprintf("%s: %s", pod, refusal))
		case !pod.HasController && !pod.IsEnding:
			staying = append(staying, pod.String())
		case waits:
			left = append(left, fmt.Sprintf("%s: it has not ended", pod))
		}
	}
	if len(left) > 0 {
		return nil, fmt.Errorf("these pods are left:\n  %s", strings.Join(left, "\n  "))
	}
	return staying, nil
}

// uncordon lifts apply's own cordon, if the node has one.
func (r *Rollout) uncordon(ctx context.Context, m *fleet.Machine) error {
	if m.Kube == nil || !m.Kube.CordonedByApply {
		return nil
	}
	err := r.insist(ctx, m, func(ctx context.Context, api kubeapi.API) error { return api.Uncordon(ctx, nodeName(m)) })
	if err != nil {
		return fmt.Errorf("%s may still be cordoned, until apply runs again: %s", m.Name, err.Error())
	}
	m.Kube.CordonedByApply = false
	return nil
}
