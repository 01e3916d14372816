package mapping

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) network() {
	pods := m.get("kube_pods_subnet")
	if v4 := m.get("ipv4_stack"); m.flag(v4) {
		m.setUnless("10.233.64.0/18", "network.pods", m.prefix(pods), pods)
	} else {
		m.unsupported(v4, "a cluster cannot be IPv6 only; it becomes dual stack, and every node needs an IPv4 address")
		s := m.set("network.pods", m.prefix(pods), v4, pods)
		s.Question = "the inventory is IPv6 only, and a cluster needs IPv4 too; confirm this network"
	}
	services := m.get("kube_service_addresses")
	m.setUnless("10.233.0.0/18", "network.services", m.prefix(services), services)
	nodePrefix := m.get("kube_network_node_prefix")
	m.setUnless(24, "network.nodePrefix", m.number(nodePrefix), nodePrefix)

	v6 := m.get("ipv6_stack")
	m.dualStack = m.flag(v6)
	if !m.dualStack {
		return
	}
	// podsV6 is always written, since it is what turns dual stack on, and the
	// node prefix because its default follows from podsV6.
	pods = m.get("kube_pods_subnet_ipv6")
	m.set("network.podsV6", m.prefix(pods), pods)
	services = m.get("kube_service_addresses_ipv6")
	m.setUnless("fd85:ee78:d8a6:8607::1000/116", "network.servicesV6", m.prefix(services), services)
	nodePrefix = m.get("kube_network_node_prefix_ipv6")
	m.set("network.nodePrefixV6", m.number(nodePrefix), nodePrefix)
	m.judge(v6, triage.Carried, "as network.podsV6")
	m.judge(m.get("enable_dual_stack_networks"), triage.Carried, "as network.podsV6")
}

var otherPlugins = []string{
	"calico", "canal", "cilium", "cloud", "contiv", "custom_cni",
	"kube-ovn", "kube-router", "macvlan", "ovn4nfv", "weave",
}

const pluginAdvice = "list its manifests in kubernetes.manifests, or remove flannel.mode to use flannel"

func (m *Mapper) flannel() {
	plugin := m.get("kube_network_plugin")
	name := m.text(plugin)
	switch {
	case name == "flannel":
		m.usesFlannel = true
		m.judge(plugin, triage.Carried, "as flannel.mode, where cni is the default")
		m.flannelBackend()
		return
	case name == "none" || name == "cni":
	case plugin.Def == nil:
		m.note("kube_network_plugin is not set, which means %s, so flannel.mode is none. To get a pod network, %s.",
			name, pluginAdvice)
	case slices.Contains(otherPlugins, name):
		m.unsupported(plugin, "parbake does not install %s, so flannel.mode is none; %s", name, pluginAdvice)
	default:
		m.unsupported(plugin, "this is not spelled flannel, so flannel.mode is none; %s", pluginAdvice)
	}
	m.set("flannel.mode", "none", plugin)
}

func (m *Mapper) flannelBackend() {
	backend := m.get("flannel_backend_type")
	m.setUnless("vxlan", "flannel.backend", m.text(backend), backend)
	m.version("flannel.version", m.get("flannel_version"))
	vni := m.get("flannel_vxlan_vni")
	port := m.get("flannel_vxlan_port")
	direct := m.get("flannel_vxlan_direct_routing")
	if m.text(backend) != "vxlan" {
		for _, v := range []*vars.Value{vni, port, direct} {
			m.notNeeded(v, "the backend is not vxlan")
		}
		return
	}
	m.setUnless(1, "flannel.vni", m.number(vni), vni)
	m.setUnless(8472, "flannel.port", m.number(port), port)
	m.setUnless(false, "flannel.directRouting", m.flag(direct), direct)
}

func (m *Mapper) version(key string, v *vars.Value) {
	if version := m.text(v); version != "" {
		m.set(key, strings.TrimPrefix(version, "v"), v).Optional = true
	}
}
