package rollout

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

//go:embed retire.sh
var retireScript string

// The units with which a machine takes part in the cluster. etcd's stop last, once the member has no vote.
var (
	nodeUnits = []string{
		"parbake-vip.service", "parbake-addons.service", "parbake-node-labels.service", "parbake-api-gate.service",
		"parbake-kubelet-certs.service", "parbake-control-plane.service", "parbake-resolver.path",
		"kubelet.service", "flanneld.service",
	}
	etcdUnits = []string{"parbake-etcd-backup.timer", "parbake-etcd-answer.service", "etcd.service"}
)

// remove takes a machine out of the cluster. Its Node and its vote go last, so a later run finds it until the end.
func (r *Rollout) remove(ctx context.Context, step Step) error {
	m, n := step.machine, r.site.Reach(step.machine)
	if step.Drains {
		err := r.drain(ctx, m)
		if err == nil && isControl(m) && step.stage != removingDead {
			err = r.awaitPillars(ctx, func() error { return r.canSpare(m) })
		}
		if err != nil {
			return r.withdraw(ctx, m, err)
		}
	}
	r.tell(m.Name, "removing")
	r.disturb(m)
	var roleLabels []byte
	if m.Err == nil {
		roleLabels, _ = readFile(ctx, n, roleLabelsPath) // the next command meets the same trouble
		if _, err := n.Run(ctx, remote.Script(retireScript, nodeUnits...)); err != nil {
			return fmt.Errorf("its services did not stop: %w", err)
		}
	}
	if isControl(m) {
		r.pillars = filter(r.pillars, func(other *fleet.Machine) bool { return other != m })
	}
	if err := r.leaveKubernetes(ctx, m, string(roleLabels)); err != nil {
		return err
	}
	if err := r.leaveEtcd(ctx, m); err != nil {
		return err
	}
	if m.Err != nil {
		r.tell(m.Name, "removed, but not stopped (%v); wipe it before it runs again", m.Err)
		return nil //nolint:nilerr // A dead machine has left the cluster all the same.
	}
	if _, err := n.Run(ctx, remote.Script(retireScript, etcdUnits...)); err != nil {
		return fmt.Errorf("it has left the cluster, but its etcd did not stop: %w", err)
	}
	r.tell(m.Name, "removed")
	return nil
}

func (r *Rollout) leaveKubernetes(ctx context.Context, m *fleet.Machine, roleLabels string) error {
	if m.Kube == nil {
		return nil
	}
	if roleLabels != "" {
		err := poll(ctx, settleTime, func(ctx context.Context) error { return r.relabelRoles(ctx, m, roleLabels) })
		if err != nil {
			return err
		}
	}
	return r.insist(ctx, m, func(ctx context.Context, api kubeapi.API) error {
		return api.DeleteNode(ctx, nodeName(m))
	})
}

// leaveEtcd takes a member's vote. These members do not check a change of membership themselves, so this does.
func (r *Rollout) leaveEtcd(ctx context.Context, m *fleet.Machine) error {
	if !isMember(m) {
		return nil
	}
	other := r.otherMember(m)
	if other == nil || !isMember(other) {
		return errors.New("no other member of etcd works, so it stays a member")
	}
	if m.Err == nil {
		// It fails on a member that does not lead. Without it, all writes would wait for an election.
		_ = etcdapi.HandOverLead(ctx, r.site.Reach(m), other.Member.ID)
	}
	asker := r.site.Reach(other)
	return poll(ctx, settleTime, func(ctx context.Context) error {
		members, err := etcdapi.Members(ctx, asker)
		isIt := func(member etcdapi.Member) bool { return member.ID == m.Member.ID }
		if err != nil || !slices.ContainsFunc(members, isIt) {
			return err
		}
		if err := checkQuorum(ctx, asker, slices.DeleteFunc(members, isIt)); err != nil {
			return err
		}
		return etcdapi.Remove(ctx, asker, m.Member.ID)
	})
}

func checkQuorum(ctx context.Context, asker remote.Shell, members []etcdapi.Member) error {
	answering, err := etcdapi.Answering(ctx, asker)
	if err != nil {
		return err
	}
	voters, working := 0, 0
	for _, member := range members {
		if member.Learner {
			continue
		}
		voters++
		if slices.Contains(answering, member.Address) {
			working++
		}
	}
	if 2*working <= voters {
		return fmt.Errorf("it stays in etcd: only %d of the other %d answer, which is no quorum", working, voters)
	}
	return nil
}
