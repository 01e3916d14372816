package kubelet

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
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

// ClusterConfig is the part of the KubeletConfiguration that all nodes of a cluster share.
func ClusterConfig(c *cluster.Cluster) kube.Object {
	return kube.Overlay(kube.Overlay(systemConfig(), kube.Object{
		"staticPodPath":  staticPodDir,
		"clusterDNS":     []string{c.Network.ClusterDNS().String()},
		"clusterDomain":  c.DNS.Domain,
		"maxPods":        c.Kubernetes.MaxPods,
		"authentication": kube.Object{"x509": kube.Object{"clientCAFile": kube.CACert}},
	}), c.Kubernetes.Kubelet)
}

// addConfig writes a KubeletConfiguration: the shared part, with the node's resolver and taints.
func addConfig(p *plan.Plan, path string, shared func() kube.Object) {
	type configFor struct {
		resolvConf, taints string
		pool               bool
	}
	var taints []cluster.Taint
	if p.Node.InKubernetes() {
		taints = kube.Taints(p.Node)
	}
	key := configFor{dns.KubeletResolvConf(p), plan.Join(taints, ","), p.Node.Pool}
	p.File(path, plan.Once(p, key, func() string {
		own := kube.Object{"resolvConf": key.resolvConf}
		for _, t := range taints {
			registered, _ := own["registerWithTaints"].([]kube.Object)
			own["registerWithTaints"] = append(registered, kube.Object{"key": t.Key, "value": t.Value, "effect": t.Effect})
		}
		return kube.YAML(kube.Overlay(shared(), own))
	})).Because("The kubelet's settings.", "kubernetes.kubelet", "kubernetes.maxPods", "taints", "network.services", "dns.domain", "dns.nameservers", "dns.clusterOnHost")
}
