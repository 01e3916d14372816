package kubelet

import (
	"net/netip"
	"strconv"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

func addDownloads(p *plan.Plan) {
	const setting = "kubernetes.version"
	version := p.Node.Kubernetes.Version
	arch := string(p.Node.Arch)

	// Kubernetes wants a node drained before its kubelet moves to another minor.
	p.Download(catalog.KubernetesDownload("kubelet", version, arch)).
		Because("Runs the node's pods.", setting, "flannel.runAs").
		OnChange(plan.Reboot)
	if p.Node.InKubernetes() {
		p.Download(catalog.KubernetesDownload("kubeadm", version, arch)).
			Because("Writes the control plane's static pods, and joins a prepared node.", setting).
			OnChange(plan.Live)
		p.Download(catalog.KubernetesDownload("kubectl", version, arch)).
			Because("Applies the add-ons on the control plane, and serves operators on any node.", setting).
			OnChange(plan.Live)
	}
	p.Download(catalog.CrictlDownload(catalog.ForMinor(version.Minor).Crictl, arch)).
		Because("Lists and stops the kubelet's containers.", setting).
		OnChange(plan.Live)
	if p.Node.InKubernetes() {
		p.Download(catalog.CNIPluginsDownload(p.Cluster.CNIPluginsVersion(), arch)).
			Because("The reference CNI plugins, such as bridge and portmap.").
			OnChange(plan.Live)
	}
}

// Source: pkg/cluster/ports in Kubernetes.
const (
	defaultKubeletPort     = 10250
	defaultProxyHealthPort = 10256
)

// addPorts declares the kubelet's port, and those of kube-proxy, which runs wherever a kubelet joins.
// Whatever replaces kube-proxy serves the NodePorts too.
func addPorts(p *plan.Plan) {
	k := p.Cluster.Kubernetes
	p.TCP(kubeletPort(p.Node.Kubelet())).
		Because("The API server calls the kubelet here, for logs, exec and port-forward.",
			"kubernetes.kubelet", "kubernetes.extraArgs.kubelet")
	for _, protocol := range []record.Protocol{record.TCP, record.UDP} {
		p.PortRange(k.NodePortRange.First, k.NodePortRange.Last, protocol).
			Because("NodePort Services.", "kubernetes.nodePortRange")
	}

	bind, _ := k.KubeProxy["healthzBindAddress"].(string)
	health, err := netip.ParseAddrPort(bind)
	if err != nil {
		health = netip.AddrPortFrom(netip.IPv4Unspecified(), defaultProxyHealthPort)
	}
	if p.Cluster.RunsKubeProxy() && !health.Addr().IsLoopback() {
		p.TCP(health.Port()).Because("Load balancers check kube-proxy here.", "kubernetes.kubeProxy")
	}
}

func kubeletPort(k cluster.KubeletSettings) uint16 {
	if flag, err := strconv.ParseUint(k.Flags["port"], 10, 16); err == nil {
		return uint16(flag)
	}
	if field, set := k.Fields["port"].(int); set {
		return uint16(field)
	}
	return defaultKubeletPort
}
