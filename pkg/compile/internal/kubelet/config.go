package kubelet

import (
	"strings"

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
	return kube.Overlay(systemConfig(), defaults, hardening.Of(c).Kubelet, featureGates(c), fields)
}

func featureGates(c *cluster.Cluster) kube.Object {
	if len(c.Kubernetes.FeatureGates) == 0 {
		return nil
	}
	gates := kube.Object{}
	for name, enabled := range c.Kubernetes.FeatureGates {
		gates[name] = enabled
	}
	return kube.Object{"featureGates": gates}
}

// ClusterConfig is the part of the KubeletConfiguration that all nodes of a cluster share.
func ClusterConfig(c *cluster.Cluster) kube.Object {
	ours := kube.Object{
		"staticPodPath":  staticPodDir,
		"clusterDNS":     []string{c.Network.ClusterDNS().String()},
		"clusterDomain":  c.DNS.Domain,
		"maxPods":        c.Kubernetes.MaxPods,
		"authentication": kube.Object{"x509": kube.Object{"clientCAFile": kube.CACert}},
	}
	return layered(c, ours, c.Kubernetes.Kubelet)
}

func preparedConfig(c *cluster.Cluster) kube.Object {
	return layered(c, kube.Object{"maxPods": c.Kubernetes.MaxPods}, c.Kubernetes.Kubelet)
}

func standaloneConfig(c *cluster.Cluster) kube.Object {
	ours := kube.Object{
		"staticPodPath":          staticPodDir,
		"enableServer":           false,
		"makeIPTablesUtilChains": false,
		"authentication":         kube.Object{"webhook": kube.Object{"enabled": false}},
		"authorization":          kube.Object{"mode": "AlwaysAllow"},
	}
	return layered(c, ours, c.Kubernetes.Kubelet)
}

// nodeSettings are all that one node's KubeletConfiguration has of its own.
type nodeSettings struct {
	mode       mode
	pool       bool
	resolvConf string
	// taints are written as in the cluster file, with spaces between them.
	taints string
}

var configText = plan.Shared(func(c *cluster.Cluster, node nodeSettings) string {
	var config kube.Object
	switch node.mode {
	case member:
		config = ClusterConfig(c)
		config["rotateCertificates"] = node.pool
	case prepared:
		config = preparedConfig(c)
	case standalone:
		config = standaloneConfig(c)
	}
	config["resolvConf"] = node.resolvConf

	var taints []kube.Object
	for text := range strings.FieldsSeq(node.taints) {
		var t cluster.Taint
		_ = t.UnmarshalText([]byte(text)) // a taint wrote it
		taints = append(taints, kube.Object{"key": t.Key, "value": t.Value, "effect": t.Effect})
	}
	if taints != nil {
		config["registerWithTaints"] = taints
	}
	return kube.YAML(config)
})

func addConfig(p *plan.Plan, path string) {
	own := nodeSettings{mode: modeOf(p), pool: p.Node.Pool, resolvConf: dns.KubeletResolvConf(p)}
	if p.Node.InKubernetes() {
		own.taints = plan.Join(kube.Taints(p.Node), " ")
	}
	p.File(path, configText(p, own)).
		Because("The kubelet's settings.", "kubernetes.kubelet", "kubernetes.maxPods", "taints",
			"kubernetes.hardening", "kubernetes.featureGates",
			"network.services", "dns.domain", "dns.nameservers", "dns.clusterOnHost").
		OnChange(plan.Restart)
}
