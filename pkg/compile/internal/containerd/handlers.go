package containerd

import (
	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle restarts containerd. The pods run on meanwhile.
func Handle(p *plan.Plan, h *plan.Handlers) {
	if p.Node.RunsKubelet() {
		h.Restart("containerd.service").Called("containerd").On(ConfigPath, host.Authorities(p)).At(plan.Runtime)
	}
}
