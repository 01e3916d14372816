package proxy

import (
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle restarts the units that read the proxy, or did.
func Handle(p *plan.Plan, h *plan.Handlers) {
	for _, r := range readers(p) {
		h.Restart(r.unit).On(EnvFile, entry.DropInPath(r.unit, dropIn))
	}
}
