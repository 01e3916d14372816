package network

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// needsProxy reports whether the running node would ask its proxy for a URL, and Ignition has not been told what to do.
// parbake does not hand host.proxy to Ignition.
func needsProxy(c *merged.Config, source *url.URL) bool {
	var ofNode cluster.Secret
	var ofIgnition *string
	switch source.Scheme {
	case "http":
		ofNode, ofIgnition = c.Node.Host.Proxy.HTTP, c.Ignition.Proxy.HTTPProxy
	case "https":
		ofNode, ofIgnition = c.Node.Host.Proxy.HTTPS, c.Ignition.Proxy.HTTPSProxy
	}
	if ofNode == (cluster.Secret{}) || util.NotEmpty(ofIgnition) {
		return false
	}
	isExempt := func(pattern string) bool { return exempts(pattern, source) }
	isDirect := func(item types.NoProxyItem) bool { return isExempt(string(item)) }
	return !slices.ContainsFunc(c.NoProxy, isExempt) && !slices.ContainsFunc(c.Ignition.Proxy.NoProxy, isDirect)
}

// exempts reports whether an entry of no_proxy covers a URL: as a network, a host, a host and port, or a domain.
func exempts(pattern string, source *url.URL) bool {
	host := strings.ToLower(source.Hostname())
	if network, err := netip.ParsePrefix(pattern); err == nil {
		address, _ := netip.ParseAddr(host)
		return network.Contains(address)
	}
	pattern = strings.TrimSuffix(strings.ToLower(pattern), ":"+source.Port())
	domain := strings.TrimLeft(pattern, "*.")
	return pattern == "*" || host == domain || strings.HasSuffix(host, "."+domain)
}
