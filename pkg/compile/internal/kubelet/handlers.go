package kubelet

import (
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	// recordedResolver is written at each start of the kubelet. Without it, parbake-resolver restarts nothing.
	recordedResolver = "/run/parbake/kubelet-resolver"
	// pkiDir holds the certificates that the kubelet has asked for. It prefers them to those of its config.
	// Source: Current in k8s.io/client-go/util/certificate/certificate_store.go.
	pkiDir = "/var/lib/kubelet/pki"
)

// Handle restarts the kubelet. Its pods run on meanwhile.
func Handle(p *plan.Plan, h *plan.Handlers) {
	if !p.Node.RunsKubelet() {
		return
	}
	identity := h.Restart(identityUnit).At(plan.Kubelet)
	if p.Has(entry.UnitDir + identityUnit) {
		identity.On(envPath)
	}
	h.Restart("parbake-resolver.path").At(plan.Kubelet)

	kubelet := h.Restart("kubelet.service").Called("the kubelet").At(plan.Kubelet).
		On(configPath, dropInDir, kubeconfigPath, bootstrapPath, kube.CACert, kube.CertDir+"/kubelet-*").
		With(dns.Resolver(h), identity).
		Runs(sources.Call(p, "await-kubelet"))
	if h.IsDue(dns.Resolver(h)) {
		// The handlers then run the chain alone, and not in a race with parbake-resolver.path.
		kubelet.Resets("rm -f " + recordedResolver)
	}
	dropCertificates(p, h, kubelet)
}

// dropCertificates has the kubelet ask again for those that it got with credentials that have changed.
func dropCertificates(p *plan.Plan, h *plan.Handlers, kubelet *plan.Handler) {
	switch {
	case p.Node.Pool && h.Saw(bootstrapPath):
		kubelet.Resets(sources.Call(p, "leave-cluster")).
			Runs(kubelet.Run + sources.Call(p, "await-certificate"))
	case h.Saw(clientCert):
		kubelet.Resets("rm -f " + pkiDir + "/kubelet-{client,server}-*.pem")
	}
}
