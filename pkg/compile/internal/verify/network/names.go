package network

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const (
	hostsFile    = "/etc/hosts"
	hostnameFile = "/etc/hostname"
	resolvConf   = "/etc/resolv.conf"
	// stubResolver is the address of systemd-resolved.
	stubResolver = "127.0.0.53"
)

func checkHosts(c *merged.Config) {
	if !c.FromSnippet(hostsFile) {
		return
	}
	own := ownItem(c, hostsFile)
	f, isFile := fileAt(c, hostsFile)
	if own == nil || isFile && strings.HasPrefix(f.Contents, own.Contents) {
		return
	}
	var kept map[string]bool
	if isFile {
		kept = readHosts(f.Text)
	}
	lost := slices.DeleteFunc(hostNames(own.Contents), func(name string) bool {
		return kept[name] || name == c.Node.Name || strings.HasPrefix(name, "localhost")
	})
	if len(lost) == 0 {
		return
	}
	what := lost[0] + ", from host.hosts"
	if api := c.Cluster.APIEndpoint().Host; slices.Contains(lost, api) {
		what = api + ", by which the kubelet reaches the control plane"
	}
	c.Report(rule.HostsReplaced, c.At("path", hostsFile),
		"this replaces parbake's %s, and with it the name %s; use append instead of contents, or host.hosts",
		hostsFile, what)
}

var readHosts = entry.Reader(func(contents string) map[string]bool {
	names := map[string]bool{}
	for _, name := range hostNames(contents) {
		names[name] = true
	}
	return names
})

func hostNames(contents string) (names []string) {
	for line := range strings.Lines(strings.ToLower(contents)) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			names = append(names, fields[1:]...)
		}
	}
	return names
}

// checkHostname is only for pools. A node's kubelet is told its name, whatever the host is called.
func checkHostname(c *merged.Config) {
	if !c.Node.Pool || c.Node.MaxNodes < 2 || !c.Node.InKubernetes() || !runsContainers(c) {
		return
	}
	f, isFile := fileAt(c, hostnameFile)
	if !isFile {
		return
	}
	// systemd fills in each "?" from the machine's ID.
	name := strings.TrimSpace(f.Contents)
	if name != "" && !strings.HasPrefix(name, "localhost") && !strings.Contains(name, "?") {
		c.Report(rule.HostnameOfPool, c.At("path", hostnameFile),
			"this names every machine of the pool %s %q, so they would all register as one node; "+
				"remove it, and each takes its name from DHCP or from its MAC address", c.Node.Name, name)
	}
}

func checkResolver(c *merged.Config) {
	if !c.FromSnippet(resolvConf) {
		return
	}
	own := ownItem(c, resolvConf)
	servers := resolversOf(c)
	if own == nil || len(servers) == 0 {
		return
	}
	const remedy = "set dns.nameservers instead, or use skip: [dns]"
	podsInherit := c.Node.InKubernetes() && runsContainers(c) && dns.KubeletResolvConf(c.Plan) == resolvConf
	if i := slices.IndexFunc(servers, isLoopback); i >= 0 && podsInherit {
		c.Report(rule.ResolverLoop, c.At("path", resolvConf),
			"pods inherit %s, and in a pod %s is the pod itself, so CoreDNS would forward to itself and exit; %s",
			resolvConf, servers[i], remedy)
		return
	}
	wanted := nameServers(own.Contents)
	if own.Kind == plan.Link {
		wanted = []string{stubResolver}
	}
	// systemd-resolved has the cluster file's servers too.
	if !slices.ContainsFunc(servers, func(s string) bool { return s == stubResolver || slices.Contains(wanted, s) }) {
		loss := "dns.nameservers"
		if dns.AddsLink(c.Plan) {
			loss = "dns.clusterOnHost"
		}
		c.Report(rule.ResolverReplaced, c.At("path", resolvConf),
			"this replaces parbake's %s, so programs that read it ask %s, and %s has no effect on them; %s",
			resolvConf, servers[0], loss, remedy)
	}
}

// resolversOf returns the name servers of the snippets' /etc/resolv.conf, as far as they are known.
func resolversOf(c *merged.Config) []string {
	if path.Base(linkTarget(c, resolvConf)) == "stub-resolv.conf" {
		return []string{stubResolver}
	}
	if f, isFile := fileAt(c, resolvConf); isFile && !f.partial {
		return readResolvConf(f.Text)
	}
	return nil
}

var readResolvConf = entry.Reader(nameServers)

func nameServers(contents string) (servers []string) {
	for line := range strings.Lines(contents) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "nameserver" {
			servers = append(servers, fields[1])
		}
	}
	return servers
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || host == "localhost"
}
