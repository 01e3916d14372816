package rollout

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
)

func (p *planner) addClusterSteps() {
	touches := func(has func(*fleet.Machine) bool) bool {
		return slices.ContainsFunc(p.plan.Steps, func(s Step) bool {
			return s.stage.isControl() && s.isTaken() && has(s.machine)
		})
	}
	var steps []Step
	if touches(isControl) && len(p.staying) > 0 {
		steps = append(steps, Step{Action: Snapshot, stage: snapshotting})
	} else if touches(isControl) && p.cluster.Etcd.External != nil {
		p.warn("etcd is external, so apply takes no snapshot of it")
	}
	if hasAPI(p.cluster) && !p.plan.Preliminary && p.survey.APIErr == nil {
		if p.addonsAreBehind || touches(runsAPI) {
			steps = append(steps, Step{Action: AwaitAddons, stage: finishing})
		}
		if slices.ContainsFunc(p.plan.Steps, changesResolver) {
			steps = append(steps, Step{Action: RestartDNS, stage: finishing})
		}
		if p.isUnsettled || p.options.Renewal != "" {
			steps = append(steps, Step{Action: Settle, stage: finishing})
		}
	}
	p.warnOfPause()
	p.plan.Steps = append(p.plan.Steps, steps...)
	p.sort()
}

func changesResolver(s Step) bool {
	return s.isTaken() && s.machine.Kube != nil && slices.ContainsFunc(s.Differences, func(d drift.Difference) bool {
		return d.Name == "/etc/resolv.conf" || strings.HasPrefix(d.Name, "/etc/systemd/resolved.conf")
	})
}

// warnOfPause is for an etcd that has no vote to spare.
func (p *planner) warnOfPause() {
	if len(filter(p.pillars(), runsEtcd)) != 2 {
		return
	}
	for _, s := range p.plan.Steps {
		restarts := s.Effect == record.Restart || s.Effect == record.Reboot
		if s.stage == updatingControl && s.isTaken() && runsEtcd(s.machine) && restarts {
			p.warn("etcd has two members, and so has no quorum while one of them restarts")
			return
		}
	}
}

// warnOfAilments keeps a plan that mends nothing from reading as if all were well.
func (p *planner) warnOfAilments() {
	if len(p.plan.Refusals) > 0 {
		return
	}
	for _, m := range p.pillars() {
		hasStep := slices.ContainsFunc(p.plan.Steps, func(s Step) bool { return s.machine == m })
		isNamed := m.Chosen && m.Err != nil
		if isAiling(m) && !hasStep && !isNamed {
			p.warn(ailment(m))
		}
	}
}
