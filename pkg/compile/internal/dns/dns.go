// Package dns sets the node's resolver, in one pass: outside names resolve from the first second, with no cluster.
package dns

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.conf *.service *.sh
var files embed.FS

var sources = plan.Embedded(files)

const (
	resolvConf      = "/etc/resolv.conf"
	resolvedPath    = "/etc/systemd/resolved.conf.d/parbake.conf"
	linkSettings    = "parbake-dns.conf"
	clusterLinkUnit = "parbake-cluster-dns.service"

	// systemd-resolved writes these two: the first lists the real servers, the second only its own stub.
	upstreamResolvConf = "/run/systemd/resolve/resolv.conf"
	stubResolvConf     = "/run/systemd/resolve/stub-resolv.conf"
)

// Domain is the cluster's DNS domain.
var Domain = &plan.Invariant{
	Fact:   record.DNSDomain,
	Topic:  "the DNS domain",
	Breaks: "running pods and service account tokens name the old one" + plan.StartAnew,
	Of: func(c *cluster.Cluster) string {
		if c.Flannel.Mode == cluster.FlannelDocker {
			return ""
		}
		return c.DNS.Domain
	},
}

// Concern is the resolver.
var Concern = plan.Concern{Add: Add, Handle: Handle, Invariants: []*plan.Invariant{Domain}}

// Add sets a node's resolver.
func Add(p *plan.Plan) { add(p, resolvesCluster(p), asLink) }

// AddInstaller sets the resolver of the temporary system that installs a node, which is in no cluster.
func AddInstaller(p *plan.Plan) { add(p, false, asCopy) }

// KubeletResolvConf returns the file that pods inherit. It never names a loopback address or the cluster's own DNS.
func KubeletResolvConf(p *plan.Plan) string {
	if len(p.Cluster.DNS.Nameservers) > 0 && !resolvesCluster(p) && !p.Node.Skips(cluster.ConcernDNS) {
		return resolvConf
	}
	return upstreamResolvConf
}

// AddsLink reports whether the node gets the link parbake-dns, whose address is the same on every node.
func AddsLink(p *plan.Plan) bool { return resolvesCluster(p) && !p.Node.Skips(cluster.ConcernDNS) }

func resolvesCluster(p *plan.Plan) bool { return p.Cluster.DNS.ClusterOnHost && p.Node.InKubernetes() }

func add(p *plan.Plan, withCluster bool, repeat repeater) {
	if p.Node.Skips(cluster.ConcernDNS) {
		return
	}
	addResolvConf(p, withCluster)
	addResolved(p, withCluster)
	addLinkSettings(p, repeat)
	if withCluster {
		addClusterLink(p)
	}
}

func addClusterLink(p *plan.Plan) {
	text := sources.Fill(p, clusterLinkUnit,
		"@SERVER@", p.Cluster.Network.ClusterDNS().String(),
		"@DOMAIN@", p.Cluster.DNS.Domain,
	)
	p.Unit(clusterLinkUnit, text).Enable().
		Because("Sends only the cluster's domain to the cluster's DNS, so that other names never wait for it.",
			"dns.clusterOnHost", "dns.domain", "network.services").
		OnChange(plan.Restart)
	p.File("/etc/gai.conf", sources.Text(p, "gai.conf")).
		Because("Keeps the node's own name from resolving first to the link parbake-dns.", "dns.clusterOnHost").
		OnChange(plan.Live)
}

func addResolvConf(p *plan.Plan, withCluster bool) {
	d := p.Cluster.DNS
	if len(d.Nameservers) == 0 {
		if withCluster {
			p.Link(resolvConf, ".."+stubResolvConf).
				Because("Every lookup goes through systemd-resolved, which picks the server by domain.",
					"dns.clusterOnHost").
				OnChange(plan.Restart)
		}
		return
	}
	var text strings.Builder
	if len(d.Search) > 0 {
		text.WriteString("search " + strings.Join(d.Search, " ") + "\n")
	}
	servers := plan.Join(d.Nameservers, "\nnameserver ")
	if withCluster {
		servers = "127.0.0.53"
	}
	fmt.Fprintf(&text, "nameserver %s\n", servers)
	fmt.Fprintf(&text, "options ndots:%d timeout:%d attempts:%d\n", d.Ndots, d.Timeout, d.Attempts)
	p.File(resolvConf, text.String()).
		Because("The resolver. It is a file of its own because systemd-resolved's has no options.",
			"dns.nameservers", "dns.search", "dns.ndots", "dns.timeout", "dns.attempts", "dns.clusterOnHost").
		OnChange(plan.Restart)
}

func addResolved(p *plan.Plan, withCluster bool) {
	d := p.Cluster.DNS
	text := "[Resolve]\n"
	domains := d.Search
	if len(d.Nameservers) > 0 {
		text += "DNS=" + plan.Join(d.Nameservers, " ") + "\n"
		domains = append(slices.Clip(domains), "~.")
	}
	if len(domains) > 0 {
		text += "Domains=" + strings.Join(domains, " ") + "\n"
	}
	text += "FallbackDNS=" + fallbackServer(p) + "\nDNSSEC=no\nCache=no-negative\n"
	if withCluster {
		text += "DNSStubListener=yes\n"
	}
	p.File(resolvedPath, text).
		Because("Makes systemd-resolved agree with the cluster file, and never fall back on a public resolver.",
			"dns.nameservers", "dns.search", "dns.clusterOnHost", "ip").
		OnChange(plan.Restart)
}

// fallbackServer is what pods inherit on a network that has no name server, since CoreDNS does not start without one.
// It is the node's own address, which refuses each query. A loopback address would be CoreDNS itself.
// Sources: manager_compile_dns_servers in systemd's resolved-manager.c, and plugin/forward/setup.go in CoreDNS.
func fallbackServer(p *plan.Plan) string {
	address := p.Node.IPv4()
	if len(p.Cluster.DNS.Nameservers) > 0 || !p.Node.InKubernetes() || !address.IsValid() {
		return ""
	}
	return address.String()
}

// addLinkSettings decides what the network manager passes on to systemd-resolved.
func addLinkSettings(p *plan.Plan, repeat repeater) {
	const whyIgnore = "The resolvers and domains from DHCP give way to those of the cluster file."
	d := p.Cluster.DNS
	if p.OS.Network == platform.NM {
		// The search domains are part of each connection, which package network writes.
		if len(d.Nameservers) > 0 {
			p.File(network.NetworkManagerDir+linkSettings, "[main]\ndns=none\nsystemd-resolved=false\n").
				Because(whyIgnore, "dns.nameservers").
				OnChange(plan.Restart)
		}
		return
	}
	var text, why string
	switch {
	case len(d.Nameservers) > 0:
		const ignore = "UseDNS=false\nUseDomains=false\n"
		text = "[DHCPv4]\n" + ignore + "[DHCPv6]\n" + ignore + "[IPv6AcceptRA]\n" + ignore
		why = whyIgnore
	case len(d.Search) > 0:
		text = "[Network]\nDomains=" + strings.Join(d.Search, " ") + "\n"
		why = "systemd-resolved completes short names only with the domains of the link whose server it asks."
	default:
		return
	}
	networks := p.OS.DHCPNetworks
	if network.Configures(p.Node) {
		networks = append(slices.Clip(networks), network.NetworkdFile)
	}
	explain := func(item *plan.Item) { item.Because(why, "dns.nameservers", "dns.search").OnChange(plan.Restart) }
	last := len(networks) - 1
	original := p.File(network.NetworkdDir+networks[last]+".d/"+linkSettings, text)
	explain(original)
	for _, name := range networks[:last] {
		explain(repeat(p, network.NetworkdDir+name+".d/"+linkSettings, original))
	}
}

// A repeater gives one more of networkd's files the drop-in that another has.
type repeater func(p *plan.Plan, path string, original *plan.Item) *plan.Item

// asLink takes half the room of a copy, and a worker's config has none to spare.
func asLink(p *plan.Plan, path string, original *plan.Item) *plan.Item {
	return p.Link(path, "../"+strings.TrimPrefix(original.Path, network.NetworkdDir))
}

// asCopy is for an installer, since an image for several nodes can give each only files of its own.
func asCopy(p *plan.Plan, path string, original *plan.Item) *plan.Item {
	return p.File(path, original.Contents)
}
