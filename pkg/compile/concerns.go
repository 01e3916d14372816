package compile

import (
	"github.com/parbake/parbake/pkg/compile/internal/assemble"
	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/disks"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/docker"
	"github.com/parbake/parbake/pkg/compile/internal/download"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/firewall"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/hardening"
	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/hostkey"
	"github.com/parbake/parbake/pkg/compile/internal/images"
	"github.com/parbake/parbake/pkg/compile/internal/kubelet"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/proxy"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/compile/internal/vip"
)

// concerns are the parts of a node. A new one needs its package and a line here, and nothing else.
var concerns = []plan.Concern{
	{Add: host.Add, Handle: host.Handle},
	{Add: hostkey.Add, Handle: hostkey.Handle},
	{Add: network.Add},
	{Add: disks.Add},
	dns.Concern,
	{Add: proxy.Add, Handle: proxy.Handle},
	etcd.Concern,
	flannel.Concern,
	{Add: docker.Add, Handle: docker.Handle},
	{Add: containerd.Add, Handle: containerd.Handle},
	{Add: kubelet.Add, Handle: kubelet.Handle},
	controlplane.Concern,
	{Add: vip.Add, Handle: vip.Handle},
	hardening.Concern,
}

// planNode plans a node that boots from its disk.
func planNode(p *plan.Plan) {
	for _, concern := range concerns {
		concern.Add(p)
	}
	// These act on what all the concerns have declared.
	firewall.Add(p)
	images.Add(p)
	download.Add(p)
	assemble.ReserveRecord(p)
}

// handleNode declares the handlers of all that planNode adds.
func handleNode(p *plan.Plan, h *plan.Handlers) {
	for _, concern := range concerns {
		if concern.Handle != nil {
			concern.Handle(p, h)
		}
	}
	firewall.Handle(h)
	images.Handle(h)
}

// rewritesOf returns the files that can be written only once the snippets are merged.
func rewritesOf(p *plan.Plan, entries entry.List, snippets []*snippet.Snippet) []plan.Rewrite {
	return containerd.MergeDropIns(p, entries, snippets)
}

// planLive plans a node that runs from memory.
func planLive(p *plan.Plan) {
	planNode(p)
	p.BootLine = &plan.BootLine{Setting: "host.kernelArguments", Arguments: p.Node.Host.KernelArguments}
}

// planInstaller plans the temporary system that installs a node.
func planInstaller(p *plan.Plan) {
	host.AddInstaller(p)
	network.Add(p)
	dns.AddInstaller(p)
	proxy.Add(p)
	p.BootLine = &plan.BootLine{Setting: "install.kernelArguments", Arguments: p.Node.Install.KernelArguments}
}
