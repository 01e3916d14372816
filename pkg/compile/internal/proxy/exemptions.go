package proxy

import (
	"net/netip"
	"net/url"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// exemptions lists what a node reaches without the proxy. Other workers' networks are not among them: the list
// would change with each new rack, and no program starts once a variable of its environment passes 128 KiB.
func exemptions(p *plan.Plan) []string {
	shared := sharedExemptions(p)
	networks := slices.Concat(shared.networks, networksOf(p.Node))
	for _, link := range p.Node.ExtraConnections() {
		networks = append(networks, networksAround(link.IP)...)
	}
	slices.SortFunc(networks, netip.Prefix.Compare)

	list := slices.Clone(shared.names)
	for _, network := range slices.Compact(networks) {
		list = append(list, network.String())
	}
	for _, entry := range p.Node.Host.Proxy.NoProxy {
		if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}

// everyNode is what all nodes reach directly.
type everyNode struct {
	names    []string
	networks []netip.Prefix
}

var sharedExemptions = plan.PerCluster(func(c *cluster.Cluster) everyNode {
	shared := everyNode{names: clusterNames(c)}
	for _, server := range slices.Concat(c.ControlPlane(), c.EtcdMembers()) {
		shared.networks = append(shared.networks, networksOf(server)...)
	}
	for _, address := range mirrorAddresses(c) {
		if !contains(shared.networks, address) && isAmongNodes(c, address) {
			shared.names = append(shared.names, address.String())
		}
	}
	return shared
})

func clusterNames(c *cluster.Cluster) []string {
	list := []string{"localhost", "127.0.0.1", "::1", c.Network.Pods.String()}
	if c.Flannel.Mode != cluster.FlannelDocker {
		list = append(list, c.Network.Services.String())
		if c.Network.DualStack() {
			list = append(list, c.Network.PodsV6.String(), c.Network.ServicesV6.String())
		}
		list = append(list, ".svc", "."+c.DNS.Domain, c.APIEndpoint().Host)
	}
	if c.Etcd.External != nil {
		for _, endpoint := range c.Etcd.External.Endpoints {
			if u, err := url.Parse(endpoint); err == nil && !slices.Contains(list, u.Hostname()) {
				list = append(list, u.Hostname())
			}
		}
	}
	return list
}

// mirrorAddresses returns the mirrors and registries that the cluster file names by an IP address.
func mirrorAddresses(c *cluster.Cluster) []netip.Addr {
	sources := []string{c.Artifacts.Mirror}
	for name, registry := range c.Artifacts.Registries {
		sources = append(sources, "https://"+name, registry.Mirror)
	}
	var addresses []netip.Addr
	for _, source := range sources {
		u, err := url.Parse(source)
		if err != nil {
			continue
		}
		if address, err := netip.ParseAddr(u.Hostname()); err == nil {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

func isAmongNodes(c *cluster.Cluster, address netip.Addr) bool {
	return slices.ContainsFunc(c.Nodes, func(n *cluster.Node) bool { return contains(networksOf(n), address) })
}

func contains(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

func networksOf(n *cluster.Node) []netip.Prefix {
	networks := networksAround(n.IP)
	if n.AccessIP.IsValid() {
		networks = append(networks, usualNetwork(n.AccessIP))
	}
	return networks
}

func networksAround(addresses []cluster.Address) (networks []netip.Prefix) {
	for _, ip := range addresses {
		if ip.IsStatic() {
			networks = append(networks, ip.Prefix().Masked())
		} else {
			networks = append(networks, usualNetwork(ip.Addr))
		}
	}
	return networks
}

// usualNetwork stands for the network of an address whose prefix length the cluster file does not give.
func usualNetwork(address netip.Addr) netip.Prefix {
	if address.Is4() {
		return netip.PrefixFrom(address, 24).Masked()
	}
	return netip.PrefixFrom(address, 64).Masked()
}
