package cluster

import (
	"net/netip"
	"slices"
	"strings"
)

// addressRange is a network that belongs to the cluster's inside.
type addressRange struct {
	key    string
	prefix netip.Prefix
}

func (l *loader) insideRanges() []addressRange {
	n := l.Network
	if l.Flannel.Mode == FlannelDocker {
		return []addressRange{{"network.pods", n.Pods}}
	}
	ranges := []addressRange{{"network.pods", n.Pods}, {"network.services", n.Services}}
	if n.DualStack() {
		ranges = append(ranges, addressRange{"network.podsV6", n.PodsV6}, addressRange{"network.servicesV6", n.ServicesV6})
	}
	return ranges
}

func (l *loader) checkNetwork() {
	ranges := l.insideRanges()
	for i, r := range ranges {
		wantV6 := strings.HasSuffix(r.key, "V6")
		switch addr := r.prefix.Addr(); {
		case !r.prefix.IsValid():
			return
		case addr.Is6() != wantV6:
			l.errorf(l.doc, r.key, "%s is of the other address family; pods and services take IPv4, podsV6 and servicesV6 take IPv6", r.prefix)
			return
		case !addr.IsGlobalUnicast():
			l.errorf(l.doc, r.key, "%s cannot be routed; use a private network such as 10.233.64.0/18", r.prefix)
		}
		for _, other := range ranges[:i] {
			if r.prefix.Overlaps(other.prefix) {
				at := r.key
				if !l.doc.Get(at).IsSet() {
					at = other.key
				}
				l.errorf(l.doc, at, "%s %s overlaps %s %s; move one of them", r.key, r.prefix, other.key, other.prefix)
			}
		}
	}
	l.checkSubnets("network.pods", "network.nodePrefix", l.Network.Pods, l.Network.NodePrefix)
	if l.Flannel.Mode == FlannelDocker {
		return
	}
	l.checkServices("network.services", l.Network.Services)
	if l.Network.DualStack() {
		l.checkSubnets("network.podsV6", "network.nodePrefixV6", l.Network.PodsV6, l.Network.NodePrefixV6)
		l.checkServices("network.servicesV6", l.Network.ServicesV6)
	}
}

// checkSubnets checks that the pod network divides into enough subnets, each large enough.
func (l *loader) checkSubnets(podsKey, prefixKey string, pods netip.Prefix, nodePrefix int) {
	docker := l.Flannel.Mode == FlannelDocker
	// kube-controller-manager tracks at most 2^16 subnets; flannel's etcd leases need at least four.
	least, most := pods.Bits(), min(pods.Bits()+16, pods.Addr().BitLen()-2)
	if docker {
		least, most = pods.Bits()+2, 30
	}
	if nodePrefix < least || nodePrefix > most {
		l.errorf(l.doc, l.firstSet(prefixKey, podsKey), "%s cannot be divided into /%d subnets; the prefix of each must be from /%d to /%d, so change %s or %s",
			pods, nodePrefix, least, most, prefixKey, podsKey)
		return
	}

	subnets, note := 1<<(nodePrefix-pods.Bits()), ""
	if docker {
		subnets, note = subnets-1, " (flannel never leases the first)"
	}
	machines := 0
	var firstWithout *Node
	for _, n := range l.Nodes {
		if n.RunsContainers() {
			if machines += n.MaxNodes; machines > subnets && firstWithout == nil {
				firstWithout = n
			}
		}
	}
	// Without flannel, the user's own network plugin may hand out addresses in another way.
	report := l.errorf
	if l.Flannel.Mode == FlannelNone {
		report = l.warnf
	}
	if firstWithout != nil {
		doc, key := firstWithout.doc, "maxNodes"
		if key2 := l.firstSet(podsKey, prefixKey); l.doc.Get(key2).IsSet() {
			doc, key = l.doc, key2
		}
		report(doc, key, "%s holds %d /%d subnets%s, and %d nodes are declared; widen %s or raise %s", pods, subnets, nodePrefix, note, machines, podsKey, prefixKey)
	}
	if hostBits := pods.Addr().BitLen() - nodePrefix; !docker && hostBits < 20 && l.Kubernetes.MaxPods > 1<<hostBits-3 {
		report(l.doc, l.firstSet(prefixKey, "kubernetes.maxPods", podsKey), "a /%d subnet has addresses for %d pods, and kubernetes.maxPods is %d; lower %s or maxPods",
			nodePrefix, 1<<hostBits-3, l.Kubernetes.MaxPods, prefixKey)
	}
}

func (l *loader) checkServices(key string, services netip.Prefix) {
	// The cluster's DNS takes the tenth address, and kubeadm refuses more than 2^20.
	if size := services.Addr().BitLen(); services.Bits() < size-20 || services.Bits() > size-4 {
		l.errorf(l.doc, key, "%s is not a size that Kubernetes takes; use a prefix from /%d to /%d", services, size-20, size-4)
	}
}

// firstSet returns the first of the keys that the file sets, to point a message at.
func (l *loader) firstSet(keys ...string) string {
	return keys[max(0, slices.IndexFunc(keys, func(key string) bool { return l.doc.Get(key).IsSet() }))]
}

// nodeLocalDNS is the address of Kubespray's per-node cache, which runs as a pod.
var nodeLocalDNS = netip.MustParseAddr("169.254.25.10")

func (l *loader) checkDNS() {
	d := &l.DNS
	if !isDomain(d.Domain) {
		l.errorf(l.doc, "dns.domain", "%q is not a domain name; write it like cluster.local", d.Domain)
	}
	l.checkEach(l.doc, "dns.search", d.Search, isDomain, "a domain name; write it like corp.example")
	// Pods get three more, and the kubelet takes 32 domains and 2048 characters.
	if d.Search = distinct(d.Search); len(d.Search) > 29 || len(strings.Join(d.Search, " ")) > 1200 {
		l.errorf(l.doc, "dns.search", "%d search domains are more than a resolver takes; keep at most 29, of 1200 characters in all", len(d.Search))
	}
	l.checkRange(l.doc, "dns.ndots", d.Ndots, 0, 15)
	l.checkRange(l.doc, "dns.timeout", d.Timeout, 1, 30)
	l.checkRange(l.doc, "dns.attempts", d.Attempts, 1, 5)

	for i, server := range d.Nameservers {
		key := item("dns.nameservers", i)
		inside := slices.ContainsFunc(l.insideRanges(), func(r addressRange) bool { return r.prefix.Contains(server) })
		switch {
		case server.IsLoopback():
			l.errorf(l.doc, key, "%s is a loopback address, which inside a container is the container itself; name the real resolver", server)
		case server.IsUnspecified() || server.IsMulticast():
			l.errorf(l.doc, key, "%s cannot be a nameserver; name the real resolver", server)
		case inside || server == nodeLocalDNS:
			l.errorf(l.doc, key, "%s is served from inside the cluster, which a booting node cannot reach; name an outside resolver, and see dns.clusterOnHost", server)
		}
	}
	if d.Nameservers = distinct(d.Nameservers); len(d.Nameservers) > 3 {
		l.errorf(l.doc, "dns.nameservers.3", "%d nameservers are listed, and the resolver uses only 3; remove %s", len(d.Nameservers), d.Nameservers[3])
	}
	if len(d.Nameservers) == 0 {
		l.unused("without dns.nameservers, since systemd-resolved then writes resolv.conf", "dns.ndots", "dns.timeout", "dns.attempts")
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
