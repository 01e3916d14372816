package controlplane

import (
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// writtenMark keeps parbake-control-plane.service from writing the static pods at the next boot.
const writtenMark = "/etc/kubernetes/control-plane.done"

// Handle brings the static pods and the control plane's units into line.
func Handle(p *plan.Plan, h *plan.Handlers) {
	if !p.Node.Has(cluster.RoleControlPlane) || !p.Cluster.RunsKubeadm() {
		return
	}
	handleStaticPods(p, h)

	h.Restart("parbake-local-api.service").On(localAPIPath).At(plan.System).
		CleansUp("nft 'add table ip parbake-local-api; delete table ip parbake-local-api'")
	if p.Has(entry.UnitDir + "parbake-api-gate.service") {
		h.Restart("parbake-api-gate.service").On(kube.ControlPlaneEnv)
	}
	h.Restart("parbake-node-labels.service").On(kube.ControlPlaneEnv, labelsPath)
	// In a rolling upgrade it waits for the other nodes.
	h.Restart("parbake-addons.service").On(kube.ControlPlaneEnv, revisionPath, addonsDir).WithoutWaiting()
}

func handleStaticPods(p *plan.Plan, h *plan.Handlers) {
	rewritten := h.Saw(kubeadmPath, patchesDir+"/kube-*", p.OS.BinDir+"/kubeadm")
	// handle restarts a pod that has old files, and any other only if its manifest changes or it is down.
	handle := func(pod Pod, name string, isStale bool) *plan.Handler {
		handler := h.Do("restart " + name + " if needed").Runs(sources.Call(p, "converge-pod", pod.Program))
		if isStale {
			handler = h.Do("restart " + name).Runs(sources.Call(p, "converge-pod", pod.Program, "stale"))
		}
		return handler.If(isStale || rewritten)
	}
	hasOldFiles := func(pod Pod) bool { return slices.ContainsFunc(h.Changed, pod.reads) }
	pods := Pods(p.Cluster)

	api := handle(pods[0], "the API server", hasOldFiles(pods[0]) || h.Saw(host.Authorities(p))).At(plan.APIServer)
	// The other two end when they lose their API server, and the kubelet holds back a pod that ends often.
	// A pod keeps the resolver of its sandbox.
	controllers := handle(pods[1], "the controller manager", hasOldFiles(pods[1]) || h.IsDue(dns.Resolver(h))).
		With(api).At(plan.Pods)
	scheduler := handle(pods[2], "the scheduler", hasOldFiles(pods[2])).With(api).At(plan.Pods)

	wait := h.Do("wait for the API server").With(controllers, scheduler).At(plan.Pods).
		Runs(sources.Call(p, "converge-pod", pods[0].Program, "await"))
	if rewritten {
		api.Resets("rm -f " + writtenMark)
		wait.Run += "sync /etc/kubernetes/manifests\ntouch " + writtenMark + "\n"
	}
	if p.Cluster.Kubernetes.VIP.IsValid() {
		// converge-pod.sh has stopped it.
		h.Start("parbake-vip.service").With(api)
	}
}

// unread are the files in the folder of certificates that a pod mounts, and has no use for.
var unread = map[string][]string{
	"kube-apiserver": {kube.CertDir + "/kubelet-*"},
	"kube-controller-manager": {
		kube.CertDir + "/kubelet-*", kube.CertDir + "/apiserver*", kube.CertDir + "/etcd",
		kube.CertDir + "/front-proxy-client.*", podflags.EncryptionPath,
	},
}

// reads reports whether the pod has to restart for a file. Of the system's folders it reads only the trust store.
func (p Pod) reads(file string) bool {
	mounted, _ := p.Mount(file)
	isOurs := Within(file, kubernetesDir) || slices.Contains(p.files, file)
	return mounted && isOurs && file != kube.CertDir && !plan.Matches(file, unread[p.Program]...)
}
