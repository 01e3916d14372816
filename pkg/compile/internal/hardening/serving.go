package hardening

import (
	"net/netip"

	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

const (
	servingCert = kube.CertDir + "/kubelet-server.crt"
	servingKey  = kube.CertDir + "/kubelet-server.key"
)

// Serving says how a kubelet gets the certificate that it shows to the API server.
type Serving uint8

const (
	selfSigned Serving = iota
	// inConfig is for a node whose address the cluster file gives.
	inConfig
	// requested is for a node that learns its address at boot.
	requested
)

// ServingOf returns the way of a node's kubelet.
func ServingOf(p *plan.Plan) Serving {
	switch {
	case !IsOn(p.Cluster):
		return selfSigned
	case p.Node.IPv4().IsValid():
		return inConfig
	}
	return requested
}

// Fields returns those of a KubeletConfiguration.
func (s Serving) Fields() kube.Object {
	switch s {
	case inConfig:
		return kube.Object{"tlsCertFile": servingCert, "tlsPrivateKeyFile": servingKey}
	case requested:
		return kube.Object{"serverTLSBootstrap": true}
	}
	return kube.Object{}
}

func addServingCertificate(p *plan.Plan) {
	if ServingOf(p) != inConfig {
		return
	}
	n := p.Node
	var addresses []netip.Addr
	for _, ip := range n.IP {
		addresses = append(addresses, ip.Addr)
	}
	// Without the group system:nodes it has a key of its own, and no rights as a client.
	pair := p.Issue(secrets.Request{
		Authority:  secrets.Kubernetes,
		CommonName: "system:node:" + n.Name,
		Names:      []string{n.Name},
		Addresses:  addresses,
	})
	const why = "How the API server knows this kubelet, for logs, exec and port-forward."
	p.File(servingCert, pair.Cert).Because(why, key, "name", "ip", "keyGeneration").OnChange(plan.Restart)
	p.Private(servingKey, pair.Key).Because(why, key, "name", "keyGeneration").OnChange(plan.Restart)
}

// addApprover does not ask whether any node needs it, so that adding one changes no other.
func addApprover(p *plan.Plan) {
	const name = "parbake-kubelet-certs"
	const why = "Approves the serving certificates of kubelets that learn their address at boot."
	sources.Unit(p, name+".service").Enable().Because(why, key).OnChange(plan.Restart)
	sources.Script(p, name).Because(why, key).OnChange(plan.Restart)
	p.File("/etc/parbake/kubelet-certs.jq", sources.Text(p, "kubelet-certs.jq")).Because(why, key).OnChange(plan.Live)
}
