package controlplane

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/kubelet"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const tenYears = "87600h0m0s"

var kubeadmSettings = []string{
	"name", "ip", "kubernetes.version", "kubernetes.endpoint", "kubernetes.certSANs", "kubernetes.proxyMode", "kubernetes.maxPods", "kubernetes.nodePortRange",
	"kubernetes.extraArgs", "kubernetes.kubelet", "kubernetes.kubeProxy", "network.pods", "network.services", "network.nodePrefix", "dns.domain", "etcd.external",
	"host.selinux",
}

func initConfig(n *cluster.Node) kube.Object {
	config := kube.Object{
		"apiVersion": catalog.ForMinor(n.Kubernetes.Version.Minor).KubeadmAPI, "kind": "InitConfiguration",
		"localAPIEndpoint": kube.Object{"advertiseAddress": n.Address().String(), "bindPort": cluster.APIServerPort},
		"nodeRegistration": kube.Object{"name": n.Name, "criSocket": kube.RuntimeEndpoint},
	}
	if n.Host.SELinux == cluster.SELinuxEnforcing {
		config["patches"] = kube.Object{"directory": patchesDir}
	}
	return config
}

// sharedConfig is the part of kubeadm's file that is the same on all control-plane nodes of one version.
func sharedConfig(c *cluster.Cluster, version cluster.Version, client etcd.Files) string {
	k := c.Kubernetes
	pods, services := []netip.Prefix{c.Network.Pods}, []netip.Prefix{c.Network.Services}
	controllerFlags := map[string]string{
		"flex-volume-plugin-dir":   kube.VolumePluginDir,
		"cluster-signing-duration": tenYears,
		"root-ca-file":             chainPath,
		"node-cidr-mask-size-ipv4": strconv.Itoa(c.Network.NodePrefix),
	}
	if c.Network.DualStack() {
		pods, services = append(pods, c.Network.PodsV6), append(services, c.Network.ServicesV6)
		controllerFlags["node-cidr-mask-size-ipv6"] = strconv.Itoa(c.Network.NodePrefixV6)
	}
	apiFlags := map[string]string{"encryption-provider-config": encryptionPath, "service-node-port-range": k.NodePortRange.String()}
	minor := catalog.ForMinor(version.Minor)

	return kube.YAML(kube.Object{
		"apiVersion": minor.KubeadmAPI, "kind": "ClusterConfiguration",
		"clusterName":               c.Name,
		"kubernetesVersion":         version.Tag(),
		"controlPlaneEndpoint":      c.APIEndpoint().String(),
		"certificatesDir":           kube.CertDir,
		"certificateValidityPeriod": tenYears,
		"encryptionAlgorithm":       "ECDSA-P256",
		"networking":                kube.Object{"dnsDomain": c.DNS.Domain, "podSubnet": plan.Join(pods, ","), "serviceSubnet": plan.Join(services, ",")},
		"dns":                       kube.Object{"imageTag": minor.CoreDNS},
		"etcd":                      kube.Object{"external": kube.Object{"endpoints": etcd.Endpoints(c), "caFile": client.CA, "certFile": client.Cert, "keyFile": client.Key}},
		"apiServer":                 kube.Object{"certSANs": furtherServerNames(c), "extraArgs": arguments(apiFlags, k.ExtraArgs.APIServer)},
		"controllerManager":         kube.Object{"extraArgs": arguments(controllerFlags, k.ExtraArgs.ControllerManager)},
		"scheduler":                 kube.Object{"extraArgs": arguments(map[string]string{}, k.ExtraArgs.Scheduler)},
	}, kubelet.ClusterConfig(c), kube.Overlay(kube.Object{
		"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration", "mode": k.ProxyMode,
	}, k.KubeProxy))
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

// arguments lays the user's flags over parbake's, in kubeadm's form.
func arguments(flags, extra map[string]string) []kube.Object {
	maps.Copy(flags, extra)
	list := []kube.Object{}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		// In a pod's command the kubelet expands $(NAME), and turns $$ into $.
		list = append(list, kube.Object{"name": name, "value": strings.ReplaceAll(flags[name], "$", "$$")})
	}
	return list
}
