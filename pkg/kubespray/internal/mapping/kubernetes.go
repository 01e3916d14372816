package mapping

import (
	"slices"

	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) kubernetes() {
	m.version("etcd.version", m.getFrom(append(m.inv.Members("etcd"), m.primary)[0], "etcd_version"))
	m.endpoint()
	mode := m.get("kube_proxy_mode")
	m.setUnless("iptables", "kubernetes.proxyMode", m.text(mode), mode)
	pods := m.ofKubelet("kubelet_max_pods")
	m.setUnless(110, "kubernetes.maxPods", m.number(pods), pods)
	ports := m.get("kube_apiserver_node_port_range")
	m.setUnless("30000-32767", "kubernetes.nodePortRange", m.text(ports), ports)
}

// ofKubelet reads a setting of the kubelet from a plain worker: workers are
// the many, and inventories often give the control plane smaller values.
func (m *Mapper) ofKubelet(name string) *vars.Value {
	host := m.primary
	if i := slices.IndexFunc(m.members, member.isPlainWorker); i >= 0 {
		host = m.members[i].Host
	}
	v := m.getFrom(host, name)
	if v.Def != nil && m.inv.Lookup(m.primary, name) == nil && !vars.IsDefault(name, v.Data) {
		m.note("%s is set for only some hosts, and now holds for all.", name)
	}
	return v
}
