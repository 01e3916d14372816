package kubelet

import (
	"net/netip"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	envPath      = "/etc/parbake/kubelet.env"
	identityUnit = "parbake-identity.service"
)

// addIdentity gives the kubelet its name and addresses. What the file does not declare is found at boot.
func addIdentity(p *plan.Plan, s *service) {
	n := p.Node
	addresses := nodeIPs(p)
	env := []string{
		"NODE_NAME", n.Name,
		"NODE_IP", plan.Join(addresses, ","),
		"RESOLV_CONF", dns.KubeletResolvConf(p),
	}

	link := n.Flannel.Interface
	if link == "" && !n.Skips(cluster.ConcernNetwork) {
		link = n.LinkName()
	}
	// With neither an address nor a link, the kubelet and flannel both take the address of the default route.
	needsLinksAddress := len(addresses) == 0 && link != ""
	if n.Pool || needsLinksAddress {
		env = append(env,
			"LINK", link,
			"POOL", plan.Flag(n.Pool),
			"KEEP_HOSTNAME", plan.Flag(n.Skips(cluster.ConcernHostname)),
			"DUAL_STACK", plan.Flag(p.Cluster.Network.DualStack()),
		)
		addIdentityService(p, s)
	}
	p.File(envPath, plan.Env(env...)).
		Because("What this node's kubelet registers as.",
			"name", "ip", "dns.nameservers", "dns.clusterOnHost", "flannel.interface", "link.interface").
		OnChange(plan.Restart)
}

func addIdentityService(p *plan.Plan, s *service) {
	s.unitLines = append(s.unitLines, "Requires="+identityUnit, "After="+identityUnit)
	s.serviceLines = append(s.serviceLines, "EnvironmentFile=/run/parbake/identity.env")

	const why = "Finds at boot the name and address that the cluster file does not give."
	settings := []string{"ip", "link.interface", "flannel.interface"}
	sources.Unit(p, identityUnit).Because(why, settings...).OnChange(plan.Restart)
	sources.Script(p, "parbake-identity").Because(why, settings...).OnChange(plan.Restart)
}

func nodeIPs(p *plan.Plan) (addresses []netip.Addr) {
	if v4 := p.Node.IPv4(); v4.IsValid() {
		addresses = append(addresses, v4)
	}
	if v6 := p.Node.IPv6(); v6.IsValid() && p.Cluster.Network.DualStack() {
		addresses = append(addresses, v6)
	}
	return addresses
}
