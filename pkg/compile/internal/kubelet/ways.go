package kubelet

import (
	"github.com/parbake/parbake/pkg/cluster"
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

// addMember joins the cluster with no step in between: a named node is born with
// its own certificate, and a pool's machine asks for one with the pool's token.
func addMember(p *plan.Plan) way {
	n := p.Node
	addConfig(p, configPath, func() kube.Object {
		return kube.Overlay(ClusterConfig(p.Cluster), kube.Object{"rotateCertificates": n.Pool})
	})
	p.File(kube.CACert, p.Keys.Authority(secrets.Kubernetes).FirstCert()).
		Because("How the node knows the API server, and its clients.", "kubernetes.bootstrap")

	endpoint := p.Cluster.APIEndpoint()
	if n.Has(cluster.RoleControlPlane) {
		// Its own API server is never older than its kubelet, and is up when others are not.
		endpoint = cluster.Endpoint{Host: n.Address().String(), Port: cluster.APIServerPort}
	}
	server := "https://" + endpoint.String()
	w := way{flags: []string{"--config=" + configPath, "--kubeconfig=" + kubeconfigPath}}
	if n.Pool {
		id, secret := p.Keys.BootstrapToken(n.Name, n.KeyGeneration)
		p.Private(bootstrapPath, kube.Kubeconfig(server, kube.Object{"token": id + "." + secret})).
			Because("The pool's token, with which each machine asks for its own certificate.", "name", "keyGeneration", "kubernetes.endpoint")
		w.flags = append(w.flags, "--bootstrap-kubeconfig="+bootstrapPath)
		return w
	}

	pair := p.Keys.Issue(secrets.Request{Authority: secrets.Kubernetes, CommonName: "system:node:" + n.Name, Organization: "system:nodes", Generation: n.KeyGeneration})
	const why = "Lets the kubelet act as this node, and as no other."
	p.File(clientCert, pair.Cert).Because(why, "name", "keyGeneration")
	p.Private(clientKey, pair.Key).Because(why, "name", "keyGeneration")
	type kubeconfigFor string
	p.File(kubeconfigPath, plan.Once(p, kubeconfigFor(server), func() string {
		return kube.Kubeconfig(server, kube.Object{"client-certificate": clientCert, "client-key": clientKey})
	})).Because("Where the kubelet finds the API server.", "kubernetes.endpoint", "roles")
	return w
}

// addPrepared follows kubeadm's conventions, and stays down until kubeadm has written its config.
func addPrepared(p *plan.Plan) way {
	const kubeadmConfig = "/var/lib/kubelet/config.yaml"
	addConfig(p, dropInDir+"/10-parbake.conf", func() kube.Object {
		return kube.Overlay(kube.Overlay(systemConfig(), kube.Object{"maxPods": p.Cluster.Kubernetes.MaxPods}), p.Cluster.Kubernetes.Kubelet)
	})
	return way{
		unit:    []string{"ConditionPathExists=" + kubeadmConfig},
		service: []string{"EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env"},
		flags: []string{
			"--config=" + kubeadmConfig, "--config-dir=" + dropInDir, "--kubeconfig=" + kubeconfigPath, "--bootstrap-kubeconfig=" + bootstrapPath, "$KUBELET_KUBEADM_ARGS",
		},
	}
}

// addStandalone runs static pods, and listens to nobody.
func addStandalone(p *plan.Plan) way {
	addConfig(p, configPath, func() kube.Object {
		return kube.Overlay(kube.Overlay(systemConfig(), kube.Object{
			"staticPodPath":          staticPodDir,
			"enableServer":           false,
			"makeIPTablesUtilChains": false,
			"authentication":         kube.Object{"webhook": kube.Object{"enabled": false}},
			"authorization":          kube.Object{"mode": "AlwaysAllow"},
		}), p.Cluster.Kubernetes.Kubelet)
	})
	return way{flags: []string{"--config=" + configPath}}
}
