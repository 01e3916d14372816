// Package proxy tells downloads, container runtimes, update agents and login shells of the site's web proxy.
package proxy

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// EnvFile holds the proxy's variables. It exists only on a node that has a proxy.
const EnvFile = "/etc/parbake/proxy.env"

const key = "host.proxy"

// Add sets a node's proxy.
func Add(p *plan.Plan) {
	proxy := p.Node.Host.Proxy
	if !proxy.IsSet() {
		return
	}
	var pairs []string
	for _, v := range [][2]string{
		{"http_proxy", p.Values.Secret(proxy.HTTP)},
		{"https_proxy", p.Values.Secret(proxy.HTTPS)},
		{"no_proxy", strings.Join(exemptions(p), ",")},
	} {
		// Programs differ in which letter case they read.
		if name, value := v[0], v[1]; value != "" {
			pairs = append(pairs, name, value, strings.ToUpper(name), value)
		}
	}
	env := p.File(EnvFile, plan.Env(pairs...)).
		Because("The proxy, and what is reached without it: the nodes' networks and the cluster's own.", key, "network.pods", "network.services", "dns.domain")
	if isSecret(proxy.HTTP) || isSecret(proxy.HTTPS) {
		env.WithMode(0o640).OwnedBy("", "wheel")
	}
	p.File("/etc/profile.d/parbake-proxy.sh", "if [ -r "+EnvFile+" ]; then set -a; . "+EnvFile+"; set +a; fi\n").
		Because("The proxy for login shells.", key)

	const dropIn, why = "[Service]\nEnvironmentFile=" + EnvFile + "\n", "The proxy for pulling images."
	if p.Node.RunsContainers() {
		p.DropIn("containerd.service", "parbake-proxy.conf", dropIn).Because(why, key)
	}
	if p.Node.RunsDocker() {
		p.DropIn("docker.service", "parbake-proxy.conf", dropIn).Because(why, key)
	}
	// Also with host.updates off, for an update or a layered package that someone asks for by hand.
	if !p.Node.Skips(cluster.ConcernUpdates) {
		for _, unit := range p.OS.Updaters {
			p.DropIn(unit, "parbake-proxy.conf", dropIn).Because("The proxy for updates of the system.", key)
		}
	}
}

func isSecret(proxyURL cluster.Secret) bool {
	return proxyURL.IsDeferred() || strings.Contains(proxyURL.Text, "@")
}

type exemptionsKey struct{}

func exemptions(p *plan.Plan) []string {
	list := slices.Clone(plan.Once(p, exemptionsKey{}, func() []string { return clusterExemptions(p.Cluster) }))
	for _, entry := range p.Node.Host.Proxy.NoProxy {
		if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}

func clusterExemptions(c *cluster.Cluster) []string {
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
	for _, network := range nodeNetworks(c) {
		list = append(list, network.String())
	}
	return list
}

// nodeNetworks stands for the nodes' addresses. A list of those would make each config grow and change with every new node.
func nodeNetworks(c *cluster.Cluster) []netip.Prefix {
	var networks []netip.Prefix
	for _, n := range c.Nodes {
		for _, ip := range n.IP {
			if ip.IsStatic() {
				networks = append(networks, ip.Prefix().Masked())
			} else {
				networks = append(networks, usualNetwork(ip.Addr))
			}
		}
		if n.AccessIP.IsValid() {
			networks = append(networks, usualNetwork(n.AccessIP))
		}
	}
	slices.SortFunc(networks, netip.Prefix.Compare)
	return slices.Compact(networks)
}

func usualNetwork(address netip.Addr) netip.Prefix {
	if address.Is4() {
		return netip.PrefixFrom(address, 24).Masked()
	}
	return netip.PrefixFrom(address, 64).Masked()
}
