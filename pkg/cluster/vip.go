package cluster

import (
	"cmp"
	"net/netip"
	"slices"
)

const (
	vipKey      = "kubernetes.vip"
	endpointKey = "kubernetes.endpoint"
)

// ControlPlaneName is the name by which nodes find the API servers in a cluster with no endpoint.
func ControlPlaneName(clusterName string) string { return "control-plane." + clusterName + ".internal" }

// Origin returns the key from which a setting has its value. That is the key itself, unless another stands in for it.
func (c *Cluster) Origin(key string) string {
	if key == endpointKey && c.Kubernetes.VIP.IsValid() && !c.doc.Get(endpointKey).IsSet() {
		return vipKey
	}
	return key
}

func (l *loader) completeVIP() {
	k := &l.Kubernetes
	if k.VIP.IsValid() && k.Endpoint == (Endpoint{}) {
		k.Endpoint = Endpoint{Host: k.VIP.String(), Port: APIServerPort}
	}
}

// checkVIP reports only the first mistake in the address, since the others follow from it.
func (l *loader) checkVIP() {
	if l.Kubernetes.VIP.IsValid() && l.vipHasCluster() && l.vipIsRoutable() && l.vipIsFree() && l.vipIsInSubnet() {
		l.checkVIPEndpoint()
	}
}

// refuseVIP reports a mistake in a message that begins with the address, and returns false.
func (l *loader) refuseVIP(format string, args ...any) bool {
	l.errorf(l.doc, vipKey, "%s "+format, append([]any{l.Kubernetes.VIP}, args...)...)
	return false
}

// vipHasCluster refuses where other keys only warn, since whoever dials the address would wait for ever.
func (l *loader) vipHasCluster() bool {
	switch {
	case l.Flannel.Mode == FlannelDocker:
		return l.refuseVIP("is for the API servers, and there are none when flannel.mode is docker; remove it")
	case l.Kubernetes.Bootstrap == BootstrapNone:
		return l.refuseVIP("would be held by no node with kubernetes.bootstrap none; " +
			"remove it, and have the tool that forms the cluster raise the address")
	}
	return true
}

func (l *loader) vipIsRoutable() bool {
	vip := l.Kubernetes.VIP
	switch {
	case !vip.Is4():
		return l.refuseVIP("is an IPv6 address, and nodes reach the control plane over IPv4; give an IPv4 address")
	case !vip.IsGlobalUnicast():
		return l.refuseVIP("is not an address that other machines can reach; %s", chooseFreeVIP)
	}
	for _, r := range l.clusterRanges() {
		if r.prefix.Contains(vip) {
			return l.refuseVIP("lies in %s %s; %s", r.key, r.prefix, chooseFreeVIP)
		}
	}
	return true
}

const chooseFreeVIP = "choose a free address in the control plane's subnet"

func (l *loader) vipIsFree() bool {
	vip := l.Kubernetes.VIP
	isVIP := func(ip Address) bool { return ip.Addr == vip }
	leadsToVIP := func(route Route) bool { return route.Via == vip }
	if slices.Contains(l.DNS.Nameservers, vip) {
		return l.refuseVIP("is a name server in dns.nameservers; %s", chooseFreeVIP)
	}
	for _, n := range l.Nodes {
		addresses, gateways, routes := n.IP, n.Link.Gateway, n.Link.Routes
		for _, link := range n.Links {
			addresses = slices.Concat(addresses, link.IP)
			gateways = slices.Concat(gateways, link.Gateway)
			routes = slices.Concat(routes, link.Routes)
		}
		switch {
		case n.AccessIP == vip || slices.ContainsFunc(addresses, isVIP):
			return l.refuseVIP("is the address of %s (line %d); %s", n.Name, n.doc.Pos().Line, chooseFreeVIP)
		case slices.Contains(gateways, vip) || slices.ContainsFunc(routes, leadsToVIP):
			return l.refuseVIP("is a router of %s; %s", n.Name, chooseFreeVIP)
		}
	}
	return true
}

// vipIsInSubnet judges the static addresses. A node whose subnet comes from DHCP checks it at boot.
func (l *loader) vipIsInSubnet() bool {
	vip := l.Kubernetes.VIP
	var inside, outside *Node
	for _, n := range l.controlPlane {
		switch subnet := n.firstSubnet(); {
		case !subnet.IsValid():
		case !subnet.Contains(vip):
			outside = cmp.Or(outside, n)
		case isNetworkOrBroadcast(vip, subnet):
			return l.refuseVIP("is the first or last address of %s, which no host can have; %s", subnet, chooseFreeVIP)
		default:
			inside = cmp.Or(inside, n)
		}
	}
	switch {
	case outside == nil:
		return true
	case inside == nil:
		return l.refuseVIP("is outside the control plane's subnet, which is %s on %s; choose a free address in it",
			outside.firstSubnet(), outside.Name)
	}
	return l.refuseVIP("can move only within one subnet, but %s is in %s and %s is in %s; "+
		"put the control plane in one subnet, or name a load balancer in kubernetes.endpoint instead",
		inside.Name, inside.firstSubnet(), outside.Name, outside.firstSubnet())
}

// firstSubnet is that of the node's first IPv4 address. It is invalid unless that address is static.
func (n *Node) firstSubnet() netip.Prefix {
	for _, static := range n.StaticAddresses() {
		if static.Addr() == n.IPv4() {
			return static.Masked()
		}
	}
	return netip.Prefix{}
}

// checkVIPEndpoint lets the endpoint be a name for the address. Only DNS knows whether it is one.
func (l *loader) checkVIPEndpoint() {
	vip, endpoint := l.Kubernetes.VIP, l.Kubernetes.Endpoint
	const remedy = "remove kubernetes.endpoint, or give a DNS name for that address"
	if addr, err := netip.ParseAddr(endpoint.Host); err == nil && addr.Unmap() != vip {
		l.errorf(l.doc, endpointKey, "%s is not the address in kubernetes.vip, %s, so no node would use that; %s",
			addr, vip, remedy)
	} else if endpoint.Port != APIServerPort {
		l.errorf(l.doc, endpointKey, "nothing listens on port %d of kubernetes.vip, which leads straight to "+
			"an API server; use port %d", endpoint.Port, APIServerPort)
	}
}
