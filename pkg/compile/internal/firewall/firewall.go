// Package firewall closes the ports that no concern has declared.
package firewall

import (
	"embed"

	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.conf *.nft
var files embed.FS

var sources = plan.Embedded(files)

const (
	setting   = "host.firewall"
	rulesPath = "/etc/parbake/firewall.nft"
)

var ruleSettings = []string{
	"host.firewall.trusted", "host.firewall.allow", "host.firewall.ssh", "host.firewall.nodeNetworks",
	"host.firewall.excludeSubnets", "host.firewall.openInterfaces",
	"roles", "ip", "accessIP", "links", "network.pods", "network.services", "flannel.mode", "flannel.backend",
}

// Add writes the rules, once all other concerns have declared their ports.
func Add(p *plan.Plan) {
	if p.Node.Host.Firewall == nil {
		return
	}
	p.File(rulesPath, rules(p)).
		Because("Who may connect to this node, and through it to containers.", ruleSettings...).
		OnChange(plan.Live)
	sources.Unit(p, "parbake-firewall.service").Enable().
		Because("Loads the rules before the network comes up, and replaces them in one step when it is reloaded.",
			setting).
		OnChange(plan.Restart)
	// Each of the cluster's services needs its program, so this one unit holds them all back.
	p.DropIn("parbake-download.service", "firewall.conf", sources.Text(p, "await-firewall.conf")).
		Because("Keeps the cluster's services from starting without the rules. The network and SSH do not wait.",
			setting).
		OnChange(plan.Live)
}
