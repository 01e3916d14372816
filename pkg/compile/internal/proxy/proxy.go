// Package proxy tells downloads, container runtimes, update agents and login shells of the site's web proxy.
package proxy

import (
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// EnvFile holds the proxy's variables. It exists only on a node that has a proxy.
const EnvFile = "/etc/parbake/proxy.env"

const (
	key    = "host.proxy"
	dropIn = "parbake-proxy.conf"
)

// Add sets a node's proxy.
func Add(p *plan.Plan) {
	proxy := p.Node.Host.Proxy
	if !proxy.IsSet() {
		return
	}
	p.NoProxy = exemptions(p)
	var pairs []string
	for _, variable := range []struct{ name, value string }{
		{"http_proxy", p.Values.Secret(proxy.HTTP)},
		{"https_proxy", p.Values.Secret(proxy.HTTPS)},
		{"no_proxy", strings.Join(p.NoProxy, ",")},
	} {
		// Programs differ in which letter case they read.
		if variable.value != "" {
			pairs = append(pairs, variable.name, variable.value, strings.ToUpper(variable.name), variable.value)
		}
	}
	env := p.File(EnvFile, plan.Env(pairs...)).
		Because("The proxy, and what is reached without it: the cluster's own networks, "+
			"and those of this node, the control plane and etcd.",
			key, "network.pods", "network.services", "dns.domain").
		OnChange(plan.Restart)
	if isSecret(proxy.HTTP) || isSecret(proxy.HTTPS) {
		env.WithMode(0o640).OwnedBy("", "wheel")
	}
	p.File("/etc/profile.d/parbake-proxy.sh", "if [ -r "+EnvFile+" ]; then set -a; . "+EnvFile+"; set +a; fi\n").
		Because("The proxy for login shells.", key).
		OnChange(plan.Live)

	for _, r := range readers(p) {
		p.DropIn(r.unit, dropIn, "[Service]\nEnvironmentFile="+EnvFile+"\n").
			Because(r.why, key).
			OnChange(plan.Restart)
	}
}

// A reader is a unit that gets the proxy, if there is one.
type reader struct{ unit, why string }

func readers(p *plan.Plan) (all []reader) {
	const whyPull = "The proxy for pulling images."
	if p.Node.RunsContainers() {
		all = append(all, reader{"containerd.service", whyPull})
	}
	if p.Node.RunsDocker() {
		all = append(all, reader{"docker.service", whyPull})
	}
	// Also with host.updates off, for an update or a layered package that someone asks for by hand.
	if !p.Node.Skips(cluster.ConcernUpdates) {
		for _, unit := range p.OS.Updaters {
			all = append(all, reader{unit, "The proxy for updates of the system."})
		}
	}
	return all
}

func isSecret(proxyURL cluster.Secret) bool {
	return proxyURL.IsDeferred() || strings.Contains(proxyURL.Text, "@")
}
