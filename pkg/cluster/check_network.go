package cluster

import (
	"net/netip"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

// addressRange is a network of pods or Services, with the key that sets it.
type addressRange struct {
	key    string
	prefix netip.Prefix
}

// clusterRanges returns the pod and Service networks that are in use.
func (l *loader) clusterRanges() []addressRange {
	n := l.Network
	ranges := []addressRange{
		{key: "network.pods", prefix: n.Pods},
		{key: "network.services", prefix: n.Services},
		{key: "network.podsV6", prefix: n.PodsV6},
		{key: "network.servicesV6", prefix: n.ServicesV6},
	}
	switch {
	case l.Flannel.Mode == FlannelDocker:
		return ranges[:1]
	case !n.DualStack():
		return ranges[:2]
	}
	return ranges
}

func (l *loader) checkNetwork() {
	ranges := l.clusterRanges()
	for i, r := range ranges {
		wantV6 := strings.HasSuffix(r.key, "V6")
		addr := r.prefix.Addr()
		switch {
		case !r.prefix.IsValid():
			return
		case addr.Is6() != wantV6:
			l.errorf(l.doc, r.key, "%s is of the other address family; "+
				"pods and services take IPv4, podsV6 and servicesV6 take IPv6", r.prefix)
			return
		case !addr.IsGlobalUnicast():
			l.errorf(l.doc, r.key, "%s cannot be routed; use a private network such as 10.233.64.0/18", r.prefix)
		}
		for _, other := range ranges[:i] {
			if r.prefix.Overlaps(other.prefix) {
				l.errorf(l.doc, l.firstSet(r.key, other.key),
					"%s %s overlaps %s %s; move one of them", r.key, r.prefix, other.key, other.prefix)
			}
		}
	}
	n := l.Network
	l.checkPodNetwork(podNetwork{
		key:           "network.pods",
		prefix:        n.Pods,
		nodePrefixKey: "network.nodePrefix",
		nodePrefix:    n.NodePrefix,
	})
	if l.Flannel.Mode == FlannelDocker {
		return
	}
	l.checkServices("network.services", n.Services)
	if n.DualStack() {
		l.checkPodNetwork(podNetwork{
			key:           "network.podsV6",
			prefix:        n.PodsV6,
			nodePrefixKey: "network.nodePrefixV6",
			nodePrefix:    n.NodePrefixV6,
		})
		l.checkServices("network.servicesV6", n.ServicesV6)
	}
}

// podNetwork is the pod network of one address family, and the size of each node's subnet in it.
type podNetwork struct {
	key           string
	prefix        netip.Prefix
	nodePrefixKey string
	nodePrefix    int
}

// checkPodNetwork checks that the pod network divides into enough subnets, each large enough.
func (l *loader) checkPodNetwork(pods podNetwork) {
	// kube-controller-manager tracks at most 2^16 subnets; flannel's etcd leases need at least four.
	least := pods.prefix.Bits()
	most := min(pods.prefix.Bits()+16, pods.prefix.Addr().BitLen()-2)
	if l.Flannel.Mode == FlannelDocker {
		least, most = pods.prefix.Bits()+2, 30
	}
	if pods.nodePrefix < least || pods.nodePrefix > most {
		l.errorf(l.doc, l.firstSet(pods.nodePrefixKey, pods.key),
			"%s cannot be divided into /%d subnets; the prefix of each must be from /%d to /%d, so change %s or %s",
			pods.prefix, pods.nodePrefix, least, most, pods.nodePrefixKey, pods.key)
		return
	}
	l.checkSubnetCount(pods)
	if l.Flannel.Mode != FlannelDocker {
		l.checkSubnetSize(pods)
	}
}

func (l *loader) checkSubnetCount(pods podNetwork) {
	subnets := 1 << (pods.nodePrefix - pods.prefix.Bits())
	note := ""
	if l.Flannel.Mode == FlannelDocker {
		subnets--
		note = " (flannel never leases the first)"
	}
	machines := 0
	var firstWithout *Node
	for _, n := range l.Nodes {
		if !n.RunsContainers() {
			continue
		}
		machines += n.MaxNodes
		if machines > subnets && firstWithout == nil {
			firstWithout = n
		}
	}
	if firstWithout == nil {
		return
	}
	doc, key := l.doc, l.firstSet(pods.key, pods.nodePrefixKey)
	if !doc.Get(key).IsSet() {
		doc, key = firstWithout.doc, "maxNodes"
	}
	l.shortagef(doc, key, "%s holds %d /%d subnets%s, and %d nodes are declared; widen %s or raise %s",
		pods.prefix, subnets, pods.nodePrefix, note, machines, pods.key, pods.nodePrefixKey)
}

func (l *loader) checkSubnetSize(pods podNetwork) {
	const reserved = 3 // the network, the gateway and the broadcast address
	hostBits := pods.prefix.Addr().BitLen() - pods.nodePrefix
	if hostBits >= 20 {
		return
	}
	l.checkMaxPods(pods, 1<<hostBits-reserved)
}

// shortagef reports too few pod addresses. Without flannel that is only a warning,
// since the user's own network plugin may hand them out in another way.
func (l *loader) shortagef(doc *yamldoc.Value, key, format string, args ...any) {
	if l.Flannel.Mode == FlannelNone {
		l.advisef(rule.FewPodAddresses, doc, key, format, args...)
	} else {
		l.errorf(doc, key, format, args...)
	}
}

func (l *loader) checkServices(key string, services netip.Prefix) {
	// The cluster's DNS takes the tenth address, and kubeadm refuses more than 2^20.
	size := services.Addr().BitLen()
	least, most := size-20, size-4
	if services.Bits() < least || services.Bits() > most {
		l.errorf(l.doc, key,
			"%s is not a size that Kubernetes takes; use a prefix from /%d to /%d", services, least, most)
	}
}

// firstSet returns the first of the keys that the file sets, to point a message at.
func (l *loader) firstSet(keys ...string) string {
	for _, key := range keys {
		if l.doc.Get(key).IsSet() {
			return key
		}
	}
	return keys[0]
}
