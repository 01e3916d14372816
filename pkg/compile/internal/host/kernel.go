package host

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	sysctlsPath = "/etc/sysctl.d/90-parbake.conf"
	modulesPath = "/etc/modules-load.d/parbake.conf"
)

func addKernel(p *plan.Plan) {
	if arguments := p.Node.Host.KernelArguments; len(arguments) > 0 {
		p.KernelArguments(arguments).
			Because("Ignition adds these to the boot loader, and reboots once.", "host.kernelArguments")
	}
	p.File(sysctlsPath, sysctls(p)).
		Because("Forwarding and bridge filtering for containers, the values that the kubelet insists on, "+
			"and on Docker hosts the TCP timeouts by which flanneld leaves a dead etcd member.",
			"host.sysctls", "roles", "flannel.mode", "network.podsV6", "kubernetes.nodePortRange").
		OnChange(plan.Live)
	if list := modules(p); len(list) > 0 {
		p.File(modulesPath, strings.Join(list, "\n")+"\n").
			Because("Modules to load at boot. The bridge sysctls exist only once br_netfilter is loaded.",
				"host.modules", "roles", "flannel.backend", "kubernetes.proxyMode").
			OnChange(plan.Live)
	}
	if failOnSwap, set := p.Node.Kubelet().Fields["failSwapOn"].(bool); failOnSwap || !set {
		p.Unit("swap.target", "").Mask().
			Because("Keeps swap off, as Kubespray does: a kubelet refuses to start with it.",
				"kubernetes.kubelet.failSwapOn").
			OnChange(plan.Reboot)
	}
}

var everyNode = map[string]string{
	"fs.inotify.max_user_instances": "8192",
	"kernel.keys.root_maxbytes":     "25000000",
	"kernel.keys.root_maxkeys":      "1000000",
	"kernel.panic":                  "10",
	"kernel.panic_on_oops":          "1",
	"net.ipv4.ip_forward":           "1",
	"vm.overcommit_memory":          "1",
	"vm.panic_on_oom":               "0",
}

func sysctls(p *plan.Plan) string {
	values := make(map[string]string, 2*len(everyNode))
	maps.Copy(values, everyNode)
	if p.Node.RunsContainers() {
		values["net.bridge.bridge-nf-call-iptables"] = "1"
		values["net.bridge.bridge-nf-call-ip6tables"] = "1"
		values["net.bridge.bridge-nf-call-arptables"] = "1"
	}
	if p.Node.RunsDocker() {
		// Only the kernel tells flanneld that an etcd member has lost power. At the defaults it would miss new
		// leases for two hours on an idle connection, and for 15 minutes on one with a request under way.
		values["net.ipv4.tcp_keepalive_time"] = "30"
		values["net.ipv4.tcp_keepalive_intvl"] = "5"
		values["net.ipv4.tcp_keepalive_probes"] = "3"
		values["net.ipv4.tcp_retries2"] = "6"
	}
	if p.Node.InKubernetes() {
		values["net.ipv4.ip_local_reserved_ports"] = p.Cluster.Kubernetes.NodePortRange.String()
	}
	if p.Cluster.Network.DualStack() {
		values["net.ipv6.conf.all.forwarding"] = "1"
	}
	overrides := p.Node.Host.Sysctls
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		if value := overrides[key]; value != nil {
			values[dotted(key)] = *value
		} else {
			delete(values, dotted(key))
		}
	}
	lines := make([]string, 0, len(values))
	for key, value := range values {
		lines = append(lines, key+" = "+value+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

var swapSeparators = strings.NewReplacer("/", ".", ".", "/")

// dotted gives the usual spelling of a sysctl. In sysctl.d, a key whose first separator is a slash has the two swapped.
func dotted(key string) string {
	if i := strings.IndexAny(key, "./"); i >= 0 && key[i] == '/' {
		return swapSeparators.Replace(key)
	}
	return key
}

var proxyModules = map[cluster.ProxyMode][]string{
	cluster.ProxyIPVS:     {"ip_vs", "ip_vs_rr", "ip_vs_wrr", "ip_vs_sh", "ip_vs_wlc", "ip_vs_lc", "nf_conntrack"},
	cluster.ProxyNFTables: {"nf_tables"},
}

func modules(p *plan.Plan) []string {
	var list []string
	if p.Node.RunsContainers() {
		list = append(list, "br_netfilter", "overlay")
	}
	if p.Node.RunsFlannel() && p.Cluster.Flannel.Backend == cluster.WireGuard {
		list = append(list, "wireguard")
	}
	if p.Node.InKubernetes() {
		list = append(list, proxyModules[p.Cluster.Kubernetes.ProxyMode]...)
	}
	for _, module := range p.Node.Host.Modules {
		if !slices.Contains(list, module) {
			list = append(list, module)
		}
	}
	return list
}
