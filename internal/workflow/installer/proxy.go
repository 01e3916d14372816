package installer

import (
	"cmp"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpproxy"

	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
)

// directHosts returns the hosts that install.sh adds to no_proxy: those of the options, and
// that of Flatcar's image if noProxy exempts it. flatcar-install downloads with wget,
// which finds only names and single addresses in no_proxy, and no network, port or wildcard.
func directHosts(noProxy string, c *cluster.Cluster, n *cluster.Node, opts Options) []string {
	addresses := []string{opts.Mirror, opts.DoneURL, opts.FailedURL}
	if n.OS == cluster.Flatcar && n.Host.Proxy.IsSet() {
		source := cmp.Or(flatcarBase(c, n, opts), "https://"+osrelease.Of(c, n).ChannelPath())
		if isExempt(source, noProxy) {
			addresses = append(addresses, source)
		}
	}
	var hosts []string
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err == nil && u.Host != "" && !slices.Contains(hosts, u.Hostname()) {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}

// isExempt reads noProxy as containerd and Docker do.
func isExempt(address, noProxy string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	const anyProxy = "proxy.invalid"
	config := httpproxy.Config{HTTPProxy: anyProxy, HTTPSProxy: anyProxy, NoProxy: noProxy}
	proxy, err := config.ProxyFunc()(u)
	return err == nil && proxy == nil
}
