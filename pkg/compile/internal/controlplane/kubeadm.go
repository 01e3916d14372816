package controlplane

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/kubelet"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

var kubeadmSettings = []string{
	"name", "ip",
	"kubernetes.version", "kubernetes.endpoint", "kubernetes.certSANs", "kubernetes.proxyMode", "kubernetes.maxPods",
	"kubernetes.nodePortRange", "kubernetes.extraArgs", "kubernetes.kubelet", "kubernetes.kubeProxy",
	"kubernetes.vip", "kubernetes.hardening", "kubernetes.audit", "kubernetes.oidc", "kubernetes.featureGates",
	"kubernetes.files",
	"network.pods", "network.services", "network.nodePrefix", "dns.domain", "etcd.external",
}

func initConfig(n *cluster.Node) kube.Object {
	return kube.Object{
		"apiVersion":       catalog.ForMinor(n.Kubernetes.Version.Minor).KubeadmAPI,
		"kind":             "InitConfiguration",
		"localAPIEndpoint": kube.Object{"advertiseAddress": n.Address().String(), "bindPort": cluster.APIServerPort},
		"nodeRegistration": kube.Object{"name": n.Name, "criSocket": kube.RuntimeEndpoint},
		"patches":          kube.Object{"directory": patchesDir},
	}
}

type sharedSettings struct {
	version  cluster.Version
	client   etcd.Files
	rotating bool
}

// sharedConfig is the part of kubeadm's file that is the same on all control-plane nodes of one version.
var sharedConfig = plan.Shared(func(c *cluster.Cluster, s sharedSettings) string {
	documents := []kube.Object{clusterConfig(c, s), kubelet.ClusterConfig(c)}
	if c.RunsKubeProxy() {
		documents = append(documents, proxyConfig(c))
	}
	return kube.YAML(documents...)
})

func proxyConfig(c *cluster.Cluster) kube.Object {
	proxy := kube.Object{
		"apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
		"kind":       "KubeProxyConfiguration",
		"mode":       c.Kubernetes.ProxyMode,
	}
	return kube.Overlay(proxy, kube.FeatureGates(c.Kubernetes.FeatureGates), c.Kubernetes.KubeProxy)
}

func clusterConfig(c *cluster.Cluster, s sharedSettings) kube.Object {
	minor := catalog.ForMinor(s.version.Minor)
	config := kube.Object{
		"apiVersion":                minor.KubeadmAPI,
		"kind":                      "ClusterConfiguration",
		"clusterName":               c.Name,
		"kubernetesVersion":         s.version.Tag(),
		"controlPlaneEndpoint":      c.APIEndpoint().String(),
		"certificatesDir":           kube.CertDir,
		"certificateValidityPeriod": podflags.TenYears,
		"encryptionAlgorithm":       "ECDSA-P256",
		"networking": kube.Object{
			"dnsDomain":     c.DNS.Domain,
			"podSubnet":     plan.Join(flannel.PodNetworks(c), ","),
			"serviceSubnet": plan.Join(serviceNetworks(c), ","),
		},
		"dns": kube.Object{"imageTag": minor.CoreDNS},
		"etcd": kube.Object{"external": kube.Object{
			"endpoints": etcd.APIServerEndpoints(c),
			"caFile":    s.client.CA,
			"certFile":  s.client.Cert,
			"keyFile":   s.client.Key,
		}},
	}
	if !c.RunsKubeProxy() {
		config["proxy"] = kube.Object{"disabled": true}
	}
	for _, pod := range Pods(c) {
		if s.rotating && pod.Key == "controllerManager" && !pod.Flags.Get(signingCertFlag).IsUsers() {
			pod.Flags[signingCertFlag] = podflags.Flag{Value: signingCertPath}
		}
		section := kube.Object{"extraArgs": arguments(pod.Flags)}
		if volumes := pod.extraVolumes(); volumes != nil {
			section["extraVolumes"] = volumes
		}
		config[pod.Key] = section
	}
	config["apiServer"].(kube.Object)["certSANs"] = furtherServerNames(c)
	return config
}

// furtherServerNames are those that kubeadm would not add to the API server's certificate by itself.
func furtherServerNames(c *cluster.Cluster) []string {
	names := append([]string{"localhost", "127.0.0.1"}, c.Kubernetes.CertSANs...)
	for _, n := range c.ControlPlane() {
		names = append(names, n.Name, n.AccessAddress().String())
		for _, ip := range n.IP {
			names = append(names, ip.Addr.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// arguments returns the flags in kubeadm's form.
func arguments(flags podflags.Flags) []kube.Object {
	list := []kube.Object{}
	for _, name := range flags.Names() {
		list = append(list, kube.Object{"name": name, "value": unexpanded(flags[name].Value)})
	}
	return list
}

// unexpanded protects a word of a pod's command, in which the kubelet expands $(NAME), and turns $$ into $.
func unexpanded(word string) string { return strings.ReplaceAll(word, "$", "$$") }
