package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/pkg/cluster"
)

// A situation is all that a plan rests on.
type situation struct {
	cluster *cluster.Cluster
	survey  *fleet.Survey
	// addonsAreBehind is set if the control plane has the file's add-ons, and the cluster does not.
	addonsAreBehind bool
	// isUnsettled is set if pods may lack the latest certificates.
	isUnsettled bool
}

// pillars returns the machines on which etcd and the API rest. One that is new or that leaves dead holds up nothing.
func (s situation) pillars() []*fleet.Machine {
	return filter(s.survey.Machines, func(m *fleet.Machine) bool {
		leavesDead := isLeaving(m) && m.Chosen && isAiling(m)
		return isControl(m) && !leavesDead && !isNew(s.cluster, s.survey, m)
	})
}

type planner struct {
	situation
	options Options
	plan    Plan

	// staying are the members of etcd that the file keeps.
	staying []*fleet.Machine
	// nodes is the number of machines that are known to have a Node.
	nodes int
	// hasNoQuorum is set if every member of etcd can be reached, and none works.
	hasNoQuorum bool
	// awaitsThirdVote is set if two members are left, and have no firewall that keeps a new one out.
	awaitsThirdVote bool
}

// makePlan asks no machine, and changes nothing.
func makePlan(s situation, options Options) *Plan {
	p := &planner{situation: s, options: options, plan: Plan{Renewal: options.Renewal, Steps: []Step{}}}
	p.takeStock()
	for _, m := range s.survey.Machines {
		p.consider(m)
	}
	for _, pool := range s.survey.UnlistedPools {
		p.plan.Unreachable = append(p.plan.Unreachable, Absence{pool, "nothing can list the machines of this pool"})
	}
	p.sort()
	p.refuseOlderFile()
	if !p.keepOnly(concluding, concluding) {
		p.holdBack()
		p.refuseHazards()
		p.refuseSkew()
		p.refuseSecondNode()
		if p.hasNoQuorum || s.survey.APIErr != nil {
			p.keepOnly(reviving, mendingAPI)
		}
		p.addClusterSteps()
		p.warnOfAilments()
	}
	return &p.plan
}

func (p *planner) takeStock() {
	p.staying = filter(p.survey.Machines, func(m *fleet.Machine) bool {
		return runsEtcd(m) && wants(m, cluster.RoleEtcd) && !isNew(p.cluster, p.survey, m)
	})
	p.nodes = len(filter(p.survey.Machines, func(m *fleet.Machine) bool { return m.Kube != nil }))
	mayWork := func(m *fleet.Machine) bool { return !lacks(m, health.Etcd) }
	p.hasNoQuorum = len(p.staying) > 1 && !slices.ContainsFunc(p.staying, mayWork)
	p.awaitsThirdVote = len(filter(p.pillars(), runsEtcd)) == 2 && !slices.ContainsFunc(p.staying, changesFirewall)
}

func changesFirewall(m *fleet.Machine) bool {
	return slices.ContainsFunc(m.Differences, func(d drift.Difference) bool { return d.Name == firewallPath })
}

const firewallPath = "/etc/parbake/firewall.nft"

// sort keeps the file's order within a stage, but for etcd's leader: each time that it goes, the others elect anew.
func (p *planner) sort() {
	rank := func(s Step) int {
		if s.machine != nil && leadsEtcd(s.machine) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(p.plan.Steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(rank(a), rank(b)))
	})
}

// keepOnly makes the plan a preliminary one of these stages, if it has any step in them.
func (p *planner) keepOnly(first, last stage) bool {
	isOutside := func(s Step) bool { return s.stage < first || s.stage > last }
	kept := slices.DeleteFunc(slices.Clone(p.plan.Steps), isOutside)
	if len(kept) > 0 {
		p.plan.Steps, p.plan.Preliminary = kept, true
	}
	return len(kept) > 0
}

// holdBack leaves the steps that would get ahead of one which is left to the user.
func (p *planner) holdBack() {
	first := func(stages ...stage) string {
		for _, s := range p.plan.Steps {
			if !s.isTaken() && slices.Contains(stages, s.stage) {
				return s.Node
			}
		}
		return ""
	}
	unimaged, unbooted := first(reimagingNewMembers, reimagingControl), first(bootingControl)
	thirdVote := first(bootingThirdVote)
	for i := range p.plan.Steps {
		step := &p.plan.Steps[i]
		takesOutControl := step.stage == removingEarly || step.stage == removingLate
		isOfWorker := step.stage == changingWorkers || step.stage == removingWorkers
		switch {
		case !step.isTaken():
		case step.stage > bootingThirdVote && thirdVote != "":
			step.Left = "it waits until " + thirdVote + " has been booted, since two members have no vote to spare"
		case takesOutControl && unbooted != "":
			step.Left = "it stays until " + unbooted + " has been booted"
		case (takesOutControl || isOfWorker) && unimaged != "":
			step.Left = "it waits until " + unimaged + " has been re-imaged"
		case isOfWorker && p.survey.APIErr != nil:
			step.Left = fmt.Sprintf("it waits until the Kubernetes API answers (%v)", p.survey.APIErr)
		}
	}
}

func (p *planner) warn(text string) { p.plan.Warnings = append(p.plan.Warnings, text) }
