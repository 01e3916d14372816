package installer

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpproxy"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
)

// proxyEnvFile is where parbake-install.service gets host.proxy from.
const proxyEnvFile = "/etc/parbake/proxy.env"

var noProxyLine = regexp.MustCompile(`(?m)^no_proxy="(.*)"$`)

// directHosts returns the hosts that install.sh adds to no_proxy: those of the options, and
// that of Flatcar's image if the live config exempts it. flatcar-install downloads with wget,
// which finds only names and single addresses in no_proxy, and no network, port or wildcard.
func directHosts(live []byte, c *cluster.Cluster, n *cluster.Node, opts Options) ([]string, error) {
	addresses := []string{opts.Mirror, opts.DoneURL, opts.FailedURL}
	if n.OS == cluster.Flatcar && n.Host.Proxy.IsSet() {
		noProxy, err := noProxyOf(live)
		if err != nil {
			return nil, err
		}
		source := cmp.Or(flatcarBase(c, n, opts), "https://"+osrelease.Of(c, n).ChannelPath())
		if isExempt(source, noProxy) {
			addresses = append(addresses, source)
		}
	}
	var hosts []string
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil && u.Host != "" && !slices.Contains(hosts, u.Hostname()) {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts, nil
}

func noProxyOf(live []byte) (string, error) {
	config, err := inspect.Decode(live)
	if err != nil {
		return "", err
	}
	for _, file := range config.Find(proxyEnvFile) {
		if match := noProxyLine.FindStringSubmatch(file.Contents); match != nil {
			return match[1], nil
		}
	}
	return "", nil
}

// isExempt reads noProxy as containerd and Docker do.
func isExempt(address, noProxy string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	const anyProxy = "proxy.invalid"
	proxy, err := (&httpproxy.Config{HTTPProxy: anyProxy, HTTPSProxy: anyProxy, NoProxy: noProxy}).ProxyFunc()(u)
	return err == nil && proxy == nil
}
