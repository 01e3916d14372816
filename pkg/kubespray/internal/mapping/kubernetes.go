package mapping

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) kubernetes() {
	m.version("etcd.version", m.getFrom(append(m.inv.Members("etcd"), m.lead)[0], "etcd_version"))
	m.endpoint()
	mode, pods, ports := m.get("kube_proxy_mode"), m.ofKubelet("kubelet_max_pods"), m.get("kube_apiserver_node_port_range")
	m.setUnless("iptables", "kubernetes.proxyMode", m.text(mode), mode)
	m.setUnless(110, "kubernetes.maxPods", m.number(pods), pods)
	m.setUnless("30000-32767", "kubernetes.nodePortRange", m.text(ports), ports)
}

// ofKubelet reads a setting of the kubelet from a plain worker: workers are
// the many, and inventories often give the control plane smaller values.
func (m *Mapper) ofKubelet(name string) *vars.Value {
	host := m.lead
	if i := slices.IndexFunc(m.members, member.isPlainWorker); i >= 0 {
		host = m.members[i].Host
	}
	v := m.getFrom(host, name)
	if v.Def != nil && m.inv.Lookup(m.lead, name) == nil && !vars.IsDefault(name, v.Data) {
		m.note("%s is set for only some hosts, and now holds for all.", name)
	}
	return v
}

func (m *Mapper) endpoint() {
	balancer, domain, others := m.get("loadbalancer_apiserver"), m.get("apiserver_loadbalancer_domain_name"), m.get("supplementary_addresses_in_ssl_keys")
	address, name := m.field(balancer, balancer.Data, "address"), m.text(domain)
	names, from := m.words(others), []*vars.Value{others}
	alsoKnownAs := func(name string, v *vars.Value) {
		if !slices.Contains(names, any(name)) {
			names, from = append(names, name), append(from, v)
		}
	}
	port := cmp.Or(m.field(balancer, balancer.Data, "port"), m.text(m.get("kube_apiserver_port")))
	switch {
	case isEmpty(balancer.Data) && name != "":
		alsoKnownAs(name, domain)
	case isEmpty(balancer.Data):
	case name == "" && address == "":
		m.refuse(balancer, balancer.Data, "a mapping with an address")
	case name == "" || name == address:
		m.set("kubernetes.endpoint", net.JoinHostPort(address, port), balancer, domain)
	default:
		m.set("kubernetes.endpoint", net.JoinHostPort(name, port), domain, balancer)
		if address != "" {
			alsoKnownAs(address, balancer)
		}
		// Kubespray long wrote this into /etc/hosts, so the name is often in no DNS.
		_, nameErr := netip.ParseAddr(name)
		if _, err := netip.ParseAddr(address); err == nil && nameErr != nil {
			m.set(under("host.hosts", name), address, balancer)
		}
	}
	if names != nil {
		m.set("kubernetes.certSANs", names, from...)
	}
}
