package hardening

import (
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle keeps up what the hardening makes at run time.
func Handle(p *plan.Plan, h *plan.Handlers) {
	const approver = "parbake-kubelet-certs.service"
	if p.Has(entry.UnitDir + approver) {
		h.Restart(approver).On(kube.ControlPlaneEnv)
	}
	// etcd's next start links this name to its settings again, if it is still hardened.
	if h.Saw(entry.DropInPath("etcd.service", etcdDropIn)) {
		h.Restart("etcd.service").Resets("rm -f /etc/etcd/etcd.conf")
	}
}
