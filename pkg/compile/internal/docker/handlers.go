package docker

import (
	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle restarts Docker, and with it the containers that have a restart policy. The lease stays as it is.
func Handle(p *plan.Plan, h *plan.Handlers) {
	if !p.Node.RunsDocker() {
		return
	}
	// Flatcar's Docker requires containerd. It stops with it, and stays down if that fails to start.
	containerd := h.Restart("containerd.service").Called("containerd").At(plan.Runtime)
	h.Restart("docker.service").Called("Docker").At(plan.Runtime).With(containerd).
		On(bridgePath, p.OS.BinDir+"/parbake-docker-bridge", host.Authorities(p))
}
