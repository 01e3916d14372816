package mapping

import (
	"cmp"
	"net"
	"net/netip"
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

func (m *Mapper) endpoint() {
	balancer := m.get("loadbalancer_apiserver")
	domain := m.get("apiserver_loadbalancer_domain_name")
	others := m.get("supplementary_addresses_in_ssl_keys")
	address := m.field(balancer, balancer.Data, "address")
	name := m.text(domain)
	names := m.words(others)
	from := []*vars.Value{others}
	alsoKnownAs := func(name string, v *vars.Value) {
		if name != "" && !slices.Contains(names, any(name)) {
			names = append(names, name)
			from = append(from, v)
		}
	}
	port := cmp.Or(m.field(balancer, balancer.Data, "port"), m.text(m.get("kube_apiserver_port")))
	switch {
	case isEmpty(balancer.Data):
		alsoKnownAs(name, domain)
	case name == "" && address == "":
		m.refuse(balancer, balancer.Data, "a mapping with an address")
	case m.isKubeVIP(address):
		m.unsupported(balancer, "kube-vip holds this address, and parbake does not install it, "+
			"so nodes try each control-plane node; add kube-vip to kubernetes.manifests, then set kubernetes.endpoint")
		alsoKnownAs(name, domain)
		alsoKnownAs(address, balancer)
	case name == "" || name == address:
		m.set("kubernetes.endpoint", net.JoinHostPort(address, port), balancer, domain)
	default:
		m.set("kubernetes.endpoint", net.JoinHostPort(name, port), domain, balancer)
		alsoKnownAs(address, balancer)
		// Kubespray long wrote this into /etc/hosts, so the name is often in no DNS.
		if isAddress(address) && !isAddress(name) {
			m.set(under("host.hosts", name), address, balancer)
		}
	}
	if names != nil {
		m.set("kubernetes.certSANs", names, from...)
	}
}

// isKubeVIP reports whether the cluster itself held the load balancer's address.
// A load balancer that is given only by name is taken to point there.
func (m *Mapper) isKubeVIP(address string) bool {
	if !m.flag(m.get("kube_vip_enabled")) || !m.flag(m.get("kube_vip_controlplane_enabled")) {
		return false
	}
	return !isAddress(address) || address == m.text(m.get("kube_vip_address"))
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}
