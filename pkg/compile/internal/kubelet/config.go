package kubelet

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/hardening"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const staticPodDir = "/etc/kubernetes/manifests"

// systemConfig is what any kubelet needs on these two systems.
func systemConfig() kube.Object {
	return kube.Object{
		"apiVersion":               "kubelet.config.k8s.io/v1beta1",
		"kind":                     "KubeletConfiguration",
		"cgroupDriver":             "systemd",
		"containerRuntimeEndpoint": kube.RuntimeEndpoint,
		"volumePluginDir":          kube.VolumePluginDir, // the default is under the read-only /usr
	}
}

// layered lays over parbake's defaults the hardening, then the cluster's feature gates, then the user's fields.
func layered(c *cluster.Cluster, defaults, fields kube.Object) kube.Object {
	gates := kube.FeatureGates(c.Kubernetes.FeatureGates)
	return kube.Overlay(systemConfig(), defaults, hardening.Of(c).Kubelet, gates, fields)
}

// ClusterConfig is the KubeletConfiguration of a node with no settings of its own, for kubeadm's ConfigMap.
// No node reads that, so a group's settings need not be in it, and change no control-plane node.
func ClusterConfig(c *cluster.Cluster) kube.Object {
	return memberConfig(c, c.Kubernetes.NodeKubernetes)
}

func memberConfig(c *cluster.Cluster, k cluster.NodeKubernetes) kube.Object {
	ours := kube.Object{
		"staticPodPath":  staticPodDir,
		"clusterDNS":     []string{c.Network.ClusterDNS().String()},
		"clusterDomain":  c.DNS.Domain,
		"maxPods":        k.MaxPods,
		"authentication": kube.Object{"x509": kube.Object{"clientCAFile": kube.CACert}},
	}
	return layered(c, ours, k.Kubelet.Map())
}

func preparedConfig(c *cluster.Cluster, k cluster.NodeKubernetes) kube.Object {
	return layered(c, kube.Object{"maxPods": k.MaxPods}, k.Kubelet.Map())
}

func standaloneConfig(c *cluster.Cluster, k cluster.NodeKubernetes) kube.Object {
	ours := kube.Object{
		"staticPodPath":          staticPodDir,
		"enableServer":           false,
		"makeIPTablesUtilChains": false,
		"authentication":         kube.Object{"webhook": kube.Object{"enabled": false}},
		"authorization":          kube.Object{"mode": "AlwaysAllow"},
	}
	return layered(c, ours, k.Kubelet.Map())
}

// nodeSettings are all that one node's KubeletConfiguration has of its own.
type nodeSettings struct {
	mode       mode
	kubernetes cluster.NodeKubernetes
	pool       bool
	serving    hardening.Serving
	resolvConf string
}

var configText = plan.Shared(func(c *cluster.Cluster, node nodeSettings) string {
	var config kube.Object
	switch node.mode {
	case member:
		config = kube.Overlay(node.serving.Fields(), memberConfig(c, node.kubernetes))
		config["rotateCertificates"] = node.pool || hardening.IsOn(c)
	case prepared:
		config = preparedConfig(c, node.kubernetes)
	case standalone:
		config = standaloneConfig(c, node.kubernetes)
	}
	config["resolvConf"] = node.resolvConf
	return kube.YAML(config)
})

func addConfig(p *plan.Plan, path string) {
	own := nodeSettings{
		mode:       modeOf(p),
		kubernetes: p.Node.Kubernetes,
		pool:       p.Node.Pool,
		serving:    hardening.ServingOf(p),
		resolvConf: dns.KubeletResolvConf(p),
	}
	p.File(path, configText(p, own)).
		Because("The kubelet's settings.", "kubernetes.kubelet", "kubernetes.maxPods",
			"kubernetes.hardening", "kubernetes.featureGates",
			"network.services", "dns.domain", "dns.nameservers", "dns.clusterOnHost").
		OnChange(plan.Restart)
}
