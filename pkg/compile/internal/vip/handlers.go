package vip

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle has the node give up the address while its member of etcd, and with it its API server, is down.
func Handle(p *plan.Plan, h *plan.Handlers) {
	if !p.Cluster.Kubernetes.VIP.IsValid() || !p.Node.Has(cluster.RoleControlPlane) {
		return
	}
	const unit = "parbake-vip.service"
	h.Restart(unit).On(envPath, kube.ControlPlaneEnv)

	handover := h.Do("hand over the floating address").With(etcd.Member(h)).At(plan.Handover).
		Runs("test ! -e /etc/systemd/system/" + unit + " || systemctl stop " + unit + "\n")
	h.Start(unit).With(handover)
}
