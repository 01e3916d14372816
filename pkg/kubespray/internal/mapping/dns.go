package mapping

import (
	"net/netip"
	"slices"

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
	m.nameservers()
	if search := m.get("searchdomains"); m.words(search) != nil {
		m.set("dns.search", m.words(search), search)
	}
	for _, option := range [][2]string{{"ndots", "dns.ndots"}, {"dns_timeout", "dns.timeout"}, {"dns_attempts", "dns.attempts"}} {
		v := m.get(option[0])
		m.setUnless(2, option[1], m.number(v), v)
	}
	m.dnsModes()
}

func (m *Mapper) nameservers() {
	const most = 3
	var servers []any
	var from []*vars.Value
	for _, name := range []string{"upstream_dns_servers", "nameservers", "cloud_resolver"} {
		v := m.get(name)
		for _, word := range m.words(v) {
			addr, _ := netip.ParseAddr(python.Str(word)) // checked below
			if withPort, err := netip.ParseAddrPort(python.Str(word)); err == nil && withPort.Port() == 53 {
				addr = withPort.Addr()
			}
			switch {
			case !addr.IsValid():
				m.unsupported(v, "an entry that is not a plain address was left out; put a resolver on port 53 in dns.nameservers")
				continue
			case slices.Contains(servers, any(addr.String())):
			case len(servers) == most:
				m.unsupported(v, "a resolver asks only %d servers, so the later ones were left out; choose yours in dns.nameservers", most)
				continue
			default:
				servers = append(servers, addr.String())
			}
			if !slices.Contains(from, v) {
				from = append(from, v)
			}
		}
	}
	if servers != nil {
		m.set("dns.nameservers", servers, from...)
		m.notNeeded(m.get("disable_host_nameservers"), "dns.nameservers replaces the servers from DHCP")
	}
}

func (m *Mapper) dnsModes() {
	mode, onHost := m.get("dns_mode"), m.get("resolvconf_mode")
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
			m.unsupported(mode, "manual_dns_server is empty, so pods use CoreDNS; name your server in kubernetes.kubelet.clusterDNS")
		}
	case "none":
		ownDNS = false
		m.unsupported(mode, "kubeadm always installs CoreDNS; point pods elsewhere with kubernetes.kubelet.clusterDNS")
	default:
		m.refuse(mode, mode.Data, "coredns, coredns_dual, manual or none")
	}
	switch text := m.text(onHost); {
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
