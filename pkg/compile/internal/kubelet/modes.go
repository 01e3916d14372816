package kubelet

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

const (
	configPath     = "/etc/kubernetes/kubelet-config.yaml"
	kubeconfigPath = "/etc/kubernetes/kubelet.conf"
	bootstrapPath  = "/etc/kubernetes/bootstrap-kubelet.conf"
	dropInDir      = "/etc/kubernetes/kubelet.conf.d"
	clientCert     = kube.CertDir + "/kubelet-client.crt"
	clientKey      = kube.CertDir + "/kubelet-client.key"
)

// mode is one of the three ways to run a kubelet.
type mode uint8

const (
	// member joins the cluster by itself.
	member mode = iota
	// prepared waits for someone else's kubeadm.
	prepared
	// standalone runs flannel's static pod on a Docker host.
	standalone
)

func modeOf(p *plan.Plan) mode {
	switch {
	case !p.Node.InKubernetes():
		return standalone
	case p.Cluster.RunsKubeadm():
		return member
	}
	return prepared
}

// addMember joins the cluster with no step in between: a named node is born with
// its own certificate, and a pool's machine asks for one with the pool's token.
func addMember(p *plan.Plan) service {
	p.Uses(dns.Domain)
	addConfig(p, configPath)
	p.File(kube.CACert, p.Trust(secrets.Kubernetes)).
		Because("How the node knows the API server, and its clients.", "kubernetes.bootstrap").
		OnChange(plan.Restart)

	endpoint := p.Cluster.APIEndpoint()
	if p.Node.Has(cluster.RoleControlPlane) {
		// Its own API server is never older than its kubelet, and is up when others are not.
		endpoint = cluster.Endpoint{Host: p.Node.Address().String(), Port: cluster.APIServerPort}
	}
	server := "https://" + endpoint.String()
	s := service{flags: []string{"--config=" + configPath, "--kubeconfig=" + kubeconfigPath}}
	if p.Node.Pool {
		addBootstrapToken(p, server)
		s.flags = append(s.flags, "--bootstrap-kubeconfig="+bootstrapPath)
	} else {
		addClientCertificate(p, server)
	}
	return s
}

func addBootstrapToken(p *plan.Plan, server string) {
	p.HoldsKey = true
	id, secret := p.Keys.BootstrapToken(p.Node.Name, p.Node.KeyGeneration)
	p.Private(bootstrapPath, kube.Kubeconfig(server, kube.Object{"token": id + "." + secret})).
		Because("The pool's token, with which each machine asks for its own certificate.",
			"name", "keyGeneration", "kubernetes.endpoint").
		OnChange(plan.Restart)
}

var kubeconfigFor = plan.Shared(func(_ *cluster.Cluster, server string) string {
	return kube.Kubeconfig(server, kube.Object{"client-certificate": clientCert, "client-key": clientKey})
})

func addClientCertificate(p *plan.Plan, server string) {
	pair := p.Issue(secrets.Request{
		Authority:    secrets.Kubernetes,
		CommonName:   "system:node:" + p.Node.Name,
		Organization: "system:nodes",
	})
	const why = "Lets the kubelet act as this node, and as no other."
	p.File(clientCert, pair.Cert).Because(why, "name", "keyGeneration").OnChange(plan.Restart)
	p.Private(clientKey, pair.Key).Because(why, "name", "keyGeneration").OnChange(plan.Restart)
	p.File(kubeconfigPath, kubeconfigFor(p, server)).
		Because("Where the kubelet finds the API server.", "kubernetes.endpoint", "roles").
		OnChange(plan.Restart)
}

// addPrepared follows kubeadm's conventions, and stays down until kubeadm has written its config.
func addPrepared(p *plan.Plan) service {
	const kubeadmConfig = "/var/lib/kubelet/config.yaml"
	addConfig(p, dropInDir+"/10-parbake.conf")
	return service{
		unitLines:    []string{"ConditionPathExists=" + kubeadmConfig},
		serviceLines: []string{"EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env"},
		flags: []string{
			"--config=" + kubeadmConfig,
			"--config-dir=" + dropInDir,
			"--kubeconfig=" + kubeconfigPath,
			"--bootstrap-kubeconfig=" + bootstrapPath,
			"$KUBELET_KUBEADM_ARGS",
		},
	}
}

// addStandalone runs static pods, and listens to nobody.
func addStandalone(p *plan.Plan) service {
	addConfig(p, configPath)
	return service{flags: []string{"--config=" + configPath}}
}
