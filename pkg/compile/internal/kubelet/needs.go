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
	p.Download(catalog.KubernetesDownload("kubelet", version, arch), setting, "flannel.runAs").OnChange(plan.Reboot)
	if p.Node.InKubernetes() {
		p.Download(catalog.KubernetesDownload("kubeadm", version, arch), setting).OnChange(plan.Live)
		p.Download(catalog.KubernetesDownload("kubectl", version, arch), setting).OnChange(plan.Live)
	}
	p.Download(catalog.CrictlDownload(catalog.ForMinor(version.Minor).Crictl, arch), setting).OnChange(plan.Live)
	if p.Node.InKubernetes() {
		p.Download(catalog.CNIPluginsDownload(p.Cluster.CNIPluginsVersion(), arch)).OnChange(plan.Live)
	}
}

// Source: pkg/cluster/ports in Kubernetes.
const (
	defaultKubeletPort     = 10250
	defaultProxyHealthPort = 10256
)

// addPorts declares the kubelet's port, and those of kube-proxy, which runs wherever a kubelet joins.
func addPorts(p *plan.Plan) {
	k := p.Cluster.Kubernetes
	p.TCP(kubeletPort(k))
	p.PortRange(k.NodePortRange.First, k.NodePortRange.Last, record.TCP)
	p.PortRange(k.NodePortRange.First, k.NodePortRange.Last, record.UDP)

	bind, _ := k.KubeProxy["healthzBindAddress"].(string)
	if health, err := netip.ParseAddrPort(bind); err != nil {
		p.TCP(defaultProxyHealthPort)
	} else if !health.Addr().IsLoopback() {
		p.TCP(health.Port())
	}
}

func kubeletPort(k cluster.Kubernetes) uint16 {
	if flag, err := strconv.ParseUint(k.ExtraArgs.Kubelet["port"], 10, 16); err == nil {
		return uint16(flag)
	}
	if field, set := k.Kubelet["port"].(int); set {
		return uint16(field)
	}
	return defaultKubeletPort
}
