package flannel

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// ArgumentsPath tells flannel's pod of the node's link, in cni mode.
const ArgumentsPath = "/etc/flannel/flanneld.args"

// Handle restarts flanneld. Its routes stay meanwhile, and so do the node's containers.
func Handle(p *plan.Plan, h *plan.Handlers) {
	if !p.Node.RunsFlannel() {
		return
	}
	restartPod := func(reads ...string) {
		h.Do("restart flannel's pod").On(reads...).At(plan.Pods).Runs(sources.Call(p, "restart-pod", reads...))
	}
	const credentials = certDir + "/*"
	switch {
	case !p.Node.RunsDocker():
		restartPod(ArgumentsPath)
	case p.Cluster.Flannel.RunAs == cluster.RunAsStaticPod:
		restartPod(podPath, credentials)
	default:
		h.Restart("flanneld.service").Called("flanneld").On(credentials).At(plan.Overlay)
	}
}
