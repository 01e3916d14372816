package host

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const localHosts = `127.0.0.1 localhost localhost.localdomain
::1 localhost localhost6 localhost6.localdomain
`

func addHosts(p *plan.Plan) {
	var entries strings.Builder
	add := func(address netip.Addr, name string) { entries.WriteString(address.String() + " " + name + "\n") }
	hosts := p.Node.Host.Hosts
	// The name would otherwise stand for every local address, that of the resolver's link among them.
	if _, listed := hosts[p.Node.Name]; !listed && setsHostname(p.Node) && dns.AddsLink(p) {
		for _, ip := range p.Node.IP {
			add(ip.Addr, p.Node.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		for _, address := range hosts[name] {
			add(address, name)
		}
	}
	why := "Names that resolve without DNS."
	if findsAPIByHostsFile(p) {
		why += " One name stands for every control-plane node, so that clients fail over without a load balancer."
		for _, n := range kube.ControlPlaneFor(p.Cluster, p.Node) {
			add(n.AccessAddress(), p.Cluster.APIEndpoint().Host)
		}
	}
	if entries.Len() == 0 {
		return
	}
	p.File("/etc/hosts", localHosts+entries.String()).
		Because(why, "host.hosts", "kubernetes.endpoint", "dns.clusterOnHost").
		OnChange(plan.Live)
	keepHosts(p)
}

func findsAPIByHostsFile(p *plan.Plan) bool {
	c := p.Cluster
	return p.Node.InKubernetes() && c.RunsKubeadm() && c.Kubernetes.Endpoint == (cluster.Endpoint{})
}

// keepHosts leaves the unit running, since it does other work and systemd would start a skipped one without end.
func keepHosts(p *plan.Plan) {
	linker := p.OS.HostsLinker
	if linker.Unit == "" {
		return
	}
	const why = "On GCP this unit would replace /etc/hosts at each boot. It adds its entries to the file instead."
	p.DropIn(linker.Unit, "parbake-hosts.conf", sources.Fill(p, "keep-hosts.conf", "@HOSTS@", linker.Target)).
		Because(why, "os").
		OnChange(plan.Live)
}
