// Package kubelet runs the kubelet: in the cluster, ready for someone else's
// kubeadm join, or alone for flannel's static pod.
package kubelet

import (
	"embed"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.path *.sh
var files embed.FS

var sources = plan.Embedded(files)

// service holds the lines that kubelet.service gets beside its fixed ones.
type service struct {
	unitLines, serviceLines []string
	flags                   []string
}

// Add runs a kubelet on a node that needs one.
func Add(p *plan.Plan) {
	if !p.Node.RunsKubelet() {
		return
	}
	addDownloads(p)
	if p.Node.InKubernetes() {
		addPorts(p)
		addRegistration(p)
	}

	var s service
	switch modeOf(p) {
	case member:
		s = addMember(p)
	case prepared:
		s = addPrepared(p)
	case standalone:
		s = addStandalone(p)
	}
	if p.Cluster.Flannel.Mode == cluster.FlannelCNI {
		s.unitLines = append(s.unitLines, "Wants=flannel-wait.service")
		p.File(flannel.ArgumentsPath, lines(flannel.LinkFlags(p))).
			Because("Tells flannel's pod, which is the same on every node, this node's link and address.",
				"ip", "accessIP", "flannel.interface", "flannel.interfaceRegex", "link.interface").
			OnChange(plan.Restart)
	}
	addIdentity(p, &s)
	addService(p, s)
	addResolverWatch(p)
}

// addService fills in kubelet.service. Its RESOLV_MULTI makes glibc return every control-plane address
// in /etc/hosts, and not only the first.
func addService(p *plan.Plan, s service) {
	extra := p.Node.Kubelet().Flags
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		s.flags = append(s.flags, plan.Argument("--"+name+"="+extra[name]))
	}
	text := sources.Fill(p, "kubelet.service",
		"@UNIT@\n", lines(s.unitLines),
		"@SERVICE@\n", lines(s.serviceLines),
		"@FLAGS@", strings.Join(s.flags, " \\\n  "),
	)
	p.Unit("kubelet.service", text).Enable().
		Because("Runs the kubelet.", "roles", "flannel.mode", "kubernetes.bootstrap", "kubernetes.extraArgs.kubelet").
		OnChange(plan.Restart)
}

func addResolverWatch(p *plan.Plan) {
	const why = "Restarts the kubelet and the controller manager if the resolver changes on a running node."
	const watch = "parbake-resolver.path"
	p.Unit(watch, sources.Fill(p, watch, "@FILE@", dns.KubeletResolvConf(p))).
		Because(why, "dns.nameservers", "dns.clusterOnHost").
		OnChange(plan.Restart)
	sources.Unit(p, "parbake-resolver.service").Because(why, "roles").OnChange(plan.Live)
	sources.Script(p, "parbake-resolver").Because(why, "roles").OnChange(plan.Live)
}

func lines(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return strings.Join(list, "\n") + "\n"
}
