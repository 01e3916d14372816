package mapping

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) dns() {
	domain := m.get("dns_domain")
	if domain.Def == nil {
		domain = m.get("cluster_name")
	}
	m.setUnless("cluster.local", "dns.domain", m.text(domain), domain)
	m.resolverOptions(m.nameservers())
	m.dnsModes()
}

// nameservers reports whether it wrote dns.nameservers, which are the only servers of nodes and pods alike.
// Kubespray has three lists, and they mean that only together with disable_host_nameservers: see
// templates/resolved.conf.j2 and vars/main.yml in its role kubernetes/preinstall, and coredns-config.yml.j2.
func (m *Mapper) nameservers() bool {
	const remedy = "; nodes and pods now ask DHCP's servers, or only those that you list in dns.nameservers"
	upstream := m.get("upstream_dns_servers")
	exclusive := m.get("disable_host_nameservers")
	forNodes := m.nonEmpty("nameservers", "cloud_resolver")
	setsUpNodes := m.text(m.get("resolvconf_mode")) == "host_resolvconf" && m.text(m.get("dns_mode")) != "none"

	if setsUpNodes && m.flag(exclusive) {
		return m.onlyNameservers(exclusive, upstream, forNodes)
	}
	if m.words(upstream) != nil {
		m.unsupported(upstream, "Kubespray's cluster DNS asks these, while its nodes keep DHCP's servers"+remedy)
	}
	for _, v := range forNodes {
		if setsUpNodes {
			m.unsupported(v, "Kubespray's nodes keep DHCP's servers beside these"+remedy)
		} else {
			m.notNeeded(v, resolverUntouched)
		}
	}
	m.notNeeded(exclusive, resolverUntouched)
	return false
}

const resolverUntouched = "with this resolvconf_mode and dns_mode, Kubespray leaves the nodes' resolver alone"

func (m *Mapper) nonEmpty(names ...string) (lists []*vars.Value) {
	for _, name := range names {
		if v := m.get(name); m.words(v) != nil {
			lists = append(lists, v)
		}
	}
	return lists
}

// onlyNameservers maps the lists of an inventory that does without DHCP's servers.
func (m *Mapper) onlyNameservers(exclusive, upstream *vars.Value, forNodes []*vars.Value) bool {
	lists := forNodes
	if m.words(upstream) != nil {
		lists = []*vars.Value{upstream}
		for _, v := range forNodes {
			m.unsupported(v, "only upstream_dns_servers were taken, since pods ask no others; "+
				"add these to dns.nameservers if they know the same names")
		}
	}
	servers, from := m.addressesIn(lists)
	if servers == nil {
		m.unsupported(exclusive, "no server takes the place of DHCP's, so those stay; list yours in dns.nameservers")
		return false
	}
	m.judge(exclusive, triage.Carried, "as dns.nameservers; Kubespray ignores it under systemd-resolved, "+
		"so check that those servers know your site's names")
	m.set("dns.nameservers", servers, from...)
	return true
}

// addressesIn returns the servers that a resolver can take, and the lists that they are from.
func (m *Mapper) addressesIn(lists []*vars.Value) (servers []any, from []*vars.Value) {
	const most = 3
	for _, v := range lists {
		for _, word := range m.words(v) {
			addr, _ := netip.ParseAddr(python.Str(word)) // checked below
			if withPort, err := netip.ParseAddrPort(python.Str(word)); err == nil && withPort.Port() == 53 {
				addr = withPort.Addr()
			}
			switch {
			case !addr.IsValid():
				m.unsupported(v, "an entry that is not a plain address was left out; "+
					"put a resolver on port 53 in dns.nameservers")
				continue
			case slices.Contains(servers, any(addr.String())):
			case len(servers) == most:
				m.unsupported(v, "a resolver asks only %d servers, so the later ones were left out; "+
					"choose yours in dns.nameservers", most)
				continue
			default:
				servers = append(servers, addr.String())
			}
			if !slices.Contains(from, v) {
				from = append(from, v)
			}
		}
	}
	return servers, from
}

func (m *Mapper) resolverOptions(hasNameservers bool) {
	inEffect := m.text(m.get("resolvconf_mode")) != "none" && m.text(m.get("dns_mode")) != "none"
	if search := m.get("searchdomains"); !inEffect {
		m.notNeeded(search, resolverUntouched)
	} else if m.words(search) != nil {
		m.set("dns.search", m.words(search), search)
	}
	const ours = 2
	for _, name := range []string{"ndots", "dns_timeout", "dns_attempts"} {
		v := m.get(name)
		key := "dns." + strings.TrimPrefix(name, "dns_")
		value := m.number(v)
		switch {
		case !inEffect:
			m.notNeeded(v, resolverUntouched)
		case hasNameservers || value == nil || value == ours:
			m.setUnless(ours, key, value, v)
		default:
			m.unsupported(v, "%s takes effect only with dns.nameservers; set both if you need it", key)
		}
	}
}

func (m *Mapper) dnsModes() {
	mode := m.get("dns_mode")
	onHost := m.get("resolvconf_mode")
	ownDNS := true
	switch m.text(mode) {
	case "coredns":
	case "kubedns", "dnsmasq_kubedns":
		m.judge(mode, triage.Carried, "as CoreDNS, which has replaced kube-dns and dnsmasq")
	case "coredns_dual":
		m.unsupported(mode, "the cluster has one CoreDNS Service; add a second in kubernetes.manifests if you need it")
	case "manual":
		ownDNS = false
		if servers := m.get("manual_dns_server"); m.words(servers) != nil {
			m.set("kubernetes.kubelet.clusterDNS", m.words(servers), mode, servers)
		} else {
			m.unsupported(mode, "manual_dns_server is empty, so pods use CoreDNS; "+
				"name your server in kubernetes.kubelet.clusterDNS")
		}
	case "none":
		ownDNS = false
		m.unsupported(mode, "kubeadm always installs CoreDNS; point pods elsewhere with kubernetes.kubelet.clusterDNS")
	default:
		m.refuse(mode, mode.Data, "coredns, coredns_dual, manual or none")
	}
	text := m.text(onHost)
	switch {
	case text == "host_resolvconf" && ownDNS:
		m.set("dns.clusterOnHost", true, onHost)
	case text == "host_resolvconf":
		m.notNeeded(onHost, "the host does not ask a cluster DNS that is not parbake's")
	case text == "docker_dns" || text == "none":
		m.judge(onHost, triage.Carried, "as dns.clusterOnHost, where false is the default")
	default:
		m.refuse(onHost, onHost.Data, "host_resolvconf, docker_dns or none")
	}
}
