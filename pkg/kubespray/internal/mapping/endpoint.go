package mapping

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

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
	// Beside a load balancer with an address of its own, no node would use a floating one.
	floats := (isEmpty(balancer.Data) || m.isKubeVIP(address)) && m.vip()
	var gone string
	if !isEmpty(balancer.Data) {
		gone = m.whyUnserved(address, port)
	}
	switch {
	case isEmpty(balancer.Data):
		alsoKnownAs(name, domain)
	case name == "" && address == "":
		m.refuse(balancer, balancer.Data, "a mapping with an address")
	case floats:
		// The floating address is the endpoint. Clients may go on using the name.
		alsoKnownAs(name, domain)
		alsoKnownAs(address, balancer)
		if port != strconv.Itoa(cluster.APIServerPort) {
			m.unsupported(balancer, "the API answers at kubernetes.vip on port %d; change your clients' port",
				cluster.APIServerPort)
		}
	case gone != "":
		m.unsupported(balancer, "%s. Without kubernetes.endpoint, nodes try each control-plane node in turn", gone)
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

// vip reports whether kubernetes.vip takes over the address that kube-vip held for the control plane.
func (m *Mapper) vip() bool {
	if !m.runsKubeVIP() {
		return false
	}
	address := m.get("kube_vip_address")
	if !isAddress(m.text(address)) || m.flag(m.get("kube_vip_bgp_enabled")) {
		return false
	}
	from := []*vars.Value{address, m.get("kube_vip_enabled"), m.get("kube_vip_controlplane_enabled")}
	m.set("kubernetes.vip", m.text(address), from...).Optional = true
	for _, name := range []string{"kube_vip_arp_enabled", "kube_vip_interface", "kube_vip_leader_election_enabled"} {
		m.notNeeded(m.get(name), "the nodes elect the holder of kubernetes.vip, which announces it on its own link")
	}
	return true
}

func (m *Mapper) runsKubeVIP() bool {
	return m.flag(m.get("kube_vip_enabled")) && m.flag(m.get("kube_vip_controlplane_enabled"))
}

// whyUnserved says why nothing in the new cluster would answer at a load balancer's address, and what to do.
func (m *Mapper) whyUnserved(address, port string) string {
	addr, _ := netip.ParseAddr(address)
	switch {
	case m.isKubeVIP(address):
		return "kube-vip holds this address, and parbake does not install it. Set kubernetes.vip to it, or for BGP " +
			"add kube-vip's DaemonSet and RBAC to kubernetes.manifests, and set kubernetes.endpoint to the address"
	case addr.IsLoopback() || address == "localhost":
		return "this is a proxy on each node, which parbake does not install"
	case !addr.IsValid():
		return ""
	}
	for _, n := range m.members {
		isAPIServer := n.isControlPlane() && port == strconv.Itoa(cluster.APIServerPort)
		if !isAPIServer && m.hasAddress(n, address) {
			return "the load balancer runs on " + n.Name + ", which is installed afresh; " +
				"move it to another machine, and name that in kubernetes.endpoint"
		}
	}
	return ""
}

// hasAddress leaves out the address that Ansible connects to, which may be the load balancer's own.
func (m *Mapper) hasAddress(n member, address string) bool {
	ip, err := m.resolver.Get(n.Host, "ip")
	return ip != nil && err == nil && ip.Data == any(address)
}

// isKubeVIP reports whether the cluster itself held the load balancer's address.
// Unless both are known as addresses, they are taken to be the same.
func (m *Mapper) isKubeVIP(address string) bool {
	if !m.runsKubeVIP() {
		return false
	}
	held := m.text(m.get("kube_vip_address"))
	return !isAddress(address) || !isAddress(held) || address == held
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}
