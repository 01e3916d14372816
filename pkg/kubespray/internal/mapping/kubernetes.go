package mapping

import (
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) kubernetes() {
	m.version("etcd.version", m.ofEtcd("etcd_version"))
	m.endpoint()
	m.proxyMode()
	ports := m.get("kube_apiserver_node_port_range")
	m.setUnless("30000-32767", "kubernetes.nodePortRange", m.text(ports), ports)
}

func (m *Mapper) proxyMode() {
	mode := m.get("kube_proxy_mode")
	m.setUnless("iptables", "kubernetes.proxyMode", m.text(mode), mode)
	if removedBy := m.kubeProxyRemoval(); removedBy != nil {
		// Whoever drops kube-proxy means it, so only flannel, which cannot do without it, keeps the mode above.
		m.set("kubernetes.proxyMode", "none", removedBy).Optional = m.usesFlannel
	}
}

// proxyReplacements are the switches with which a network plugin takes kube-proxy's place.
// Source: kubeadm_init_phases_skip in roles/kubespray_defaults/defaults/main/main.yml.
var proxyReplacements = map[string]string{
	"cilium":      "cilium_kube_proxy_replacement",
	"calico":      "calico_bpf_enabled",
	"kube-router": "kube_router_run_service_proxy",
}

// kubeProxyRemoval returns the variable that has Kubespray leave kube-proxy out, or nil.
func (m *Mapper) kubeProxyRemoval() *vars.Value {
	if name, replaces := proxyReplacements[m.text(m.get("kube_network_plugin"))]; replaces {
		v := m.get(name)
		// Cilium's switch once also had the values partial, probe and disabled.
		if on, _ := python.Bool(v.Data); on || v.Data == any("strict") {
			return v
		}
	}
	if v := m.get("kube_proxy_remove"); m.flag(v) {
		return v
	}
	return nil
}
