package cluster

import (
	"net/netip"
	"slices"
	"strings"
)

// nodeLocalDNS is the address of Kubespray's per-node cache, which runs as a pod.
var nodeLocalDNS = netip.MustParseAddr("169.254.25.10")

func (l *loader) checkDNS() {
	d := &l.DNS
	if !isDomain(d.Domain) {
		l.errorf(l.doc, "dns.domain", "%q is not a domain name; write it like cluster.local", d.Domain)
	}
	l.checkEach(l.doc, "dns.search", d.Search, isDomain, "a domain name; write it like corp.example")
	// Pods get three more, and the kubelet takes 32 domains and 2048 characters.
	d.Search = distinct(d.Search)
	if len(d.Search) > 29 || len(strings.Join(d.Search, " ")) > 1200 {
		l.errorf(l.doc, "dns.search",
			"%d search domains are more than a resolver takes; keep at most 29, of 1200 characters in all",
			len(d.Search))
	}
	l.checkRange(l.doc, "dns.ndots", d.Ndots, 0, 15)
	l.checkRange(l.doc, "dns.timeout", d.Timeout, 1, 30)
	l.checkRange(l.doc, "dns.attempts", d.Attempts, 1, 5)

	for i, server := range d.Nameservers {
		l.checkNameserver(item("dns.nameservers", i), server)
	}
	d.Nameservers = distinct(d.Nameservers)
	if len(d.Nameservers) > 3 {
		l.errorf(l.doc, "dns.nameservers.3", "%d nameservers are listed, and the resolver uses only 3; remove %s",
			len(d.Nameservers), d.Nameservers[3])
	}
	if len(d.Nameservers) == 0 {
		l.warnUnused("without dns.nameservers, since systemd-resolved then writes resolv.conf",
			"dns.ndots", "dns.timeout", "dns.attempts")
	}
}

func (l *loader) checkNameserver(key string, server netip.Addr) {
	inCluster := slices.ContainsFunc(l.clusterRanges(), func(r addressRange) bool { return r.prefix.Contains(server) })
	switch {
	case server.IsLoopback():
		l.errorf(l.doc, key, "%s is a loopback address, which inside a container is the container itself; "+
			"name the real resolver", server)
	case server.IsUnspecified() || server.IsMulticast():
		l.errorf(l.doc, key, "%s cannot be a nameserver; name the real resolver", server)
	case inCluster || server == nodeLocalDNS:
		l.errorf(l.doc, key, "%s is served from inside the cluster, which a booting node cannot reach; "+
			"name an outside resolver, and see dns.clusterOnHost", server)
	}
}

// distinct drops repeats and keeps the order.
func distinct[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}
