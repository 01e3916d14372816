// Package flannel waits for a node's lease and, in docker mode, runs flanneld on etcd.
package flannel

import (
	"embed"
	"strconv"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.path *.sh *.manifest
var files embed.FS

var sources = plan.Embedded(files)

// Concern is the overlay.
var Concern = plan.Concern{Add: Add, Handle: Handle, Invariants: Invariants}

// Add puts a node on the overlay. In cni mode flanneld itself comes from the control plane's DaemonSet.
func Add(p *plan.Plan) {
	if p.Node.RunsContainers() {
		p.Uses(mode)
	}
	if !p.Node.RunsFlannel() {
		return
	}
	addPorts(p)
	addWait(p)
	if p.Node.RunsDocker() {
		addDaemon(p)
	} else {
		p.AddonImage(Image(p.Cluster)).Because("flanneld, in flannel's DaemonSet.", "flannel.version")
		p.AddonImage(CNIImage(p.Cluster)).Because("Installs flannel's CNI plugin on the node.", "flannel.mode")
	}
}

// Image is the container image of flanneld.
func Image(c *cluster.Cluster) string { return catalog.FlannelImage(c.Flannel.Version) }

// CNIImage is the container image that holds flannel's CNI plugin.
func CNIImage(c *cluster.Cluster) string { return catalog.FlannelCNIImage(c.FlannelCNIVersion()) }

// wireGuardPortV6 is that of flannel's second tunnel. Source: ListenPortV6 in its pkg/backend/wireguard.
const wireGuardPortV6 = 51821

func addPorts(p *plan.Plan) {
	f := p.Cluster.Flannel
	if f.Backend != cluster.HostGW {
		p.UDP(uint16(f.Port)).Because("The overlay's packets from other nodes.", "flannel.backend", "flannel.port")
	}
	if f.Backend == cluster.WireGuard && p.Cluster.Network.DualStack() {
		p.UDP(wireGuardPortV6).Because("The overlay's IPv6 packets.", "flannel.backend", "network.podsV6")
	}
}

func addWait(p *plan.Plan) {
	const why = "Returns as soon as flanneld has written a complete and valid lease, " +
		"and fails with the reason if it does not."
	sources.Script(p, "parbake-flannel-wait").Because(why, "flannel.mode").OnChange(plan.Live)
	sources.Unit(p, "flannel-wait.service").Because(why, "flannel.mode").OnChange(plan.Live)
	sources.Unit(p, "flannel-wait.path").Enable().
		Because("Runs flannel-wait.service again when a lease comes after it has given up.", "flannel.mode").
		OnChange(plan.Restart)
	p.File("/etc/flannel/wait.env", plan.Env("POD_NETWORK", p.Cluster.Network.Pods.String())).
		Because("The network in which a lease must lie.", "network.pods").
		OnChange(plan.Reimage)
}

// LinkFlags returns the flags that tell flanneld which link and address carry the overlay.
// With none it takes the link of the default route.
func LinkFlags(p *plan.Plan) []string {
	n := p.Node
	var flags []string
	switch {
	case n.Flannel.Interface != "":
		flags = append(flags, "--iface="+n.Flannel.Interface)
	case n.Flannel.InterfaceRegex != "":
		flags = append(flags, "--iface-regex="+n.Flannel.InterfaceRegex)
	case n.IPv4().IsValid():
		flags = append(flags, "--iface="+n.IPv4().String())
	case n.LinkName() != "":
		flags = append(flags, "--iface="+n.LinkName())
	}
	if n.AccessIP.IsValid() {
		flags = append(flags, "--public-ip="+n.AccessIP.String())
	}
	if p.Cluster.Network.DualStack() && n.IPv6().IsValid() {
		flags = append(flags, "--public-ipv6="+n.IPv6().String())
	}
	return flags
}

// Tunnel returns the link on which all of the overlay's packets arrive, or "" if some arrive bare on the node's own.
func Tunnel(c *cluster.Cluster) string {
	switch f := c.Flannel; {
	case f.Backend == cluster.WireGuard:
		return "flannel-wg"
	case f.Backend == cluster.VXLAN && !f.DirectRouting:
		return "flannel." + strconv.Itoa(f.VNI)
	}
	return ""
}
