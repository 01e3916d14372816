package dns

import (
	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Resolver returns the handler that runs for any change of the node's resolver.
func Resolver(h *plan.Handlers) *plan.Handler { return h.Restart("systemd-resolved.service") }

// Handle is the first link of the chain in Kubespray's preinstall role. The kubelet and the control plane add theirs.
func Handle(p *plan.Plan, h *plan.Handlers) {
	links := h.Do("reload the links' DNS settings").At(plan.Links)
	if p.OS.Network == platform.NM {
		links.On(network.NetworkManagerDir + linkSettings).Runs(sources.Call(p, "reload-networkmanager"))
	} else {
		links.On(network.NetworkdDir + "*.d/" + linkSettings).Runs("networkctl reload\n")
	}
	Resolver(h).Called("the resolver").On(resolvConf, resolvedPath).With(links).At(plan.Resolver)

	h.Restart(clusterLinkUnit).At(plan.Resolver).
		CleansUp("test ! -e /sys/class/net/parbake-dns || ip link delete parbake-dns")
}
