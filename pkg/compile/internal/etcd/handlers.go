package etcd

import (
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Member returns the handler that restarts the node's member. etcd hands over its lead before it stops.
func Member(h *plan.Handlers) *plan.Handler { return h.Restart("etcd.service") }

// Handle restarts a member only for what it reads itself, since it then needs a quorum to start.
func Handle(p *plan.Plan, h *plan.Handlers) {
	const answer = "parbake-etcd-answer.service"
	if !p.Has(entry.UnitDir + answer) {
		return
	}
	reads := []string{envPath, certDir + "/*"}
	Member(h).Called("etcd").On(reads...).On(entry.DropInPath("etcd.service", "*")).At(plan.Etcd)
	h.Restart(answer).On(reads...).On(entry.DropInPath(answer, "*")).At(plan.Etcd)
}
