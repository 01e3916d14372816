// Package kubelet runs the kubelet: in the cluster, ready for someone else's
// kubeadm join, or alone for flannel's static pod.
package kubelet

import (
	"embed"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.path *.sh
var files embed.FS

var sources = plan.Embedded(files)

// way is what differs between the three ways to run a kubelet.
type way struct {
	// unit and service are further lines of those sections of kubelet.service.
	unit, service []string
	flags         []string
}

// Add runs a kubelet on a node that needs one.
func Add(p *plan.Plan) {
	if !p.Node.RunsKubelet() {
		return
	}
	var w way
	switch {
	case !p.Node.InKubernetes():
		w = addStandalone(p)
	case p.Cluster.RunsKubeadm():
		w = addMember(p)
	default:
		w = addPrepared(p)
	}
	if p.Cluster.Flannel.Mode == cluster.FlannelCNI {
		w.unit = append(w.unit, "Wants=flannel-wait.service")
		p.File("/etc/flannel/flanneld.args", lines(flannel.LinkFlags(p))).
			Because("Tells flannel's pod, which is the same on every node, this node's link and address.", "ip", "accessIP", "flannel.interface", "flannel.interfaceRegex", "link.interface")
	}
	addIdentity(p, &w)

	extra := p.Cluster.Kubernetes.ExtraArgs.Kubelet
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		w.flags = append(w.flags, plan.Argument("--"+name+"="+extra[name]))
	}
	// The unit's own text is searched for the marks, never the user's flags.
	text := strings.NewReplacer("@UNIT@\n", lines(w.unit), "@SERVICE@\n", lines(w.service), "@FLAGS@", strings.Join(w.flags, " \\\n  ")).
		Replace(sources.Text(p, "kubelet.service"))
	p.Unit("kubelet.service", text).Enable().Because("Runs the kubelet.", "roles", "flannel.mode", "kubernetes.bootstrap", "kubernetes.extraArgs.kubelet")

	const why = "Restarts the kubelet and the controller manager if the resolver changes on a running node."
	p.Unit("parbake-resolver.path", strings.ReplaceAll(sources.Text(p, "parbake-resolver.path"), "@FILE@", dns.KubeletResolvConf(p))).
		Because(why, "dns.nameservers", "dns.clusterOnHost")
	sources.Unit(p, "parbake-resolver.service").Because(why, "roles")
	sources.Script(p, "parbake-resolver").Because(why, "roles")
}

func lines(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return strings.Join(list, "\n") + "\n"
}

// addIdentity gives the kubelet its name, addresses and labels. What the file does not declare is found at boot.
func addIdentity(p *plan.Plan, w *way) {
	n := p.Node
	var addresses []netip.Addr
	if n.IPv4().IsValid() {
		addresses = append(addresses, n.IPv4())
	}
	if p.Cluster.Network.DualStack() && n.IPv6().IsValid() {
		addresses = append(addresses, n.IPv6())
	}
	own, _ := kube.Labels(n)
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(own)) {
		labels = append(labels, key+"="+own[key])
	}
	env := []string{"NODE_NAME", n.Name, "NODE_IP", plan.Join(addresses, ","), "NODE_LABELS", strings.Join(labels, ","), "RESOLV_CONF", dns.KubeletResolvConf(p)}

	link := n.Flannel.Interface
	if link == "" && !n.Skips(cluster.ConcernNetwork) {
		link = n.LinkName()
	}
	// With neither, the kubelet and flannel both take the address of the default route.
	if n.Pool || len(addresses) == 0 && link != "" {
		env = append(env, "LINK", link, "POOL", plan.Flag(n.Pool), "KEEP_HOSTNAME", plan.Flag(n.Skips(cluster.ConcernHostname)), "DUAL_STACK", plan.Flag(p.Cluster.Network.DualStack()))
		w.unit = append(w.unit, "Requires=parbake-identity.service", "After=parbake-identity.service")
		w.service = append(w.service, "EnvironmentFile=/run/parbake/identity.env")
		const why = "Finds at boot the name and address that the cluster file does not give."
		sources.Unit(p, "parbake-identity.service").Because(why, "ip", "link.interface", "flannel.interface")
		sources.Script(p, "parbake-identity").Because(why, "ip", "link.interface", "flannel.interface")
	}
	p.File("/etc/parbake/kubelet.env", plan.Env(env...)).
		Because("What this node's kubelet registers as.", "name", "ip", "labels", "dns.nameservers", "dns.clusterOnHost", "flannel.interface", "link.interface")
}
