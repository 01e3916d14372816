// Package host sets up the operating system: what Kubespray's preinstall role did, as files.
package host

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.conf *.service
var files embed.FS

var sources = plan.Embedded(files)

// Add sets up a node.
func Add(p *plan.Plan) {
	AddInstaller(p)
	addKernel(p)
	addSELinux(p)
	addTime(p)
	addUpdates(p)
	addKubeDirectories(p)
}

// AddInstaller adds only what the temporary system that installs a node needs, to download and to be logged in to.
func AddInstaller(p *plan.Plan) {
	if setsHostname(p.Node) {
		p.File("/etc/hostname", p.Node.Name+"\n").Because("The node's name.", "name")
	}
	if !p.Node.Skips(cluster.ConcernUsers) {
		p.SSHKeys = p.Cluster.SSHKeys
	}
	addHosts(p)
	addAuthorities(p)
}

func setsHostname(n *cluster.Node) bool { return !n.Pool && !n.Skips(cluster.ConcernHostname) }

func addHosts(p *plan.Plan) {
	var entries strings.Builder
	hosts := p.Node.Host.Hosts
	// The name would otherwise stand for every local address, that of the resolver's link among them.
	if _, listed := hosts[p.Node.Name]; !listed && setsHostname(p.Node) && dns.AddsLink(p) {
		for _, ip := range p.Node.IP {
			fmt.Fprintln(&entries, ip.Addr, p.Node.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		for _, address := range hosts[name] {
			fmt.Fprintln(&entries, address, name)
		}
	}
	why := "Names that resolve without DNS."
	if c := p.Cluster; p.Node.InKubernetes() && c.RunsKubeadm() && c.Kubernetes.Endpoint == (cluster.Endpoint{}) {
		why += " One name stands for every control-plane node, so that clients fail over without a load balancer."
		for _, n := range kube.ControlPlaneFor(c, p.Node) {
			fmt.Fprintln(&entries, n.AccessAddress(), c.APIEndpoint().Host)
		}
	}
	if entries.Len() > 0 {
		const local = "127.0.0.1 localhost localhost.localdomain\n::1 localhost localhost6 localhost6.localdomain\n"
		p.File("/etc/hosts", local+entries.String()).
			Because(why, "host.hosts", "kubernetes.endpoint", "dns.clusterOnHost")
		keepHosts(p)
	}
}

// keepHosts leaves the unit running, since it does other work and systemd would start a skipped one without end.
func keepHosts(p *plan.Plan) {
	linker := p.OS.HostsLinker
	if linker.Unit == "" {
		return
	}
	text := strings.Replace(sources.Text(p, "keep-hosts.conf"), "@HOSTS@", linker.Target, 1)
	p.DropIn(linker.Unit, "parbake-hosts.conf", text).
		Because("On GCP this unit would replace /etc/hosts at each boot. It adds its entries to the file instead.", "os")
}

func addAuthorities(p *plan.Plan) {
	const key = "host.caCertificates"
	authorities := p.Node.Host.CACertificates
	for i, ca := range authorities {
		file := p.File(fmt.Sprintf("%s/parbake-%d.pem", p.OS.CADir, i+1), p.Values.PEM(ca)).Because("An authority that the system trusts.", key)
		if ca.IsDeferred() {
			file.WithMode(0o600)
		}
	}
	if len(authorities) > 0 {
		const unit = "parbake-trust.service"
		p.Unit(unit, strings.Replace(sources.Text(p, unit), "@UPDATE@", p.OS.UpdateCA, 1)).Enable().
			Because("Adds the site's authorities to the trust store before anything is downloaded.", key)
	}
}

func addSELinux(p *plan.Plan) {
	if mode := p.Node.Host.SELinux; string(mode) != p.OS.SELinuxMode {
		p.File("/etc/selinux/config", fmt.Sprintf("SELINUX=%s\nSELINUXTYPE=%s\n", mode, p.OS.SELinuxPolicy)).
			Because("The SELinux mode. Kubespray's default is permissive.", "host.selinux")
	}
}

func addUpdates(p *plan.Plan) {
	if p.Node.Host.Updates == cluster.UpdatesOff && !p.Node.Skips(cluster.ConcernUpdates) {
		p.File(p.OS.NoUpdates.Path, p.OS.NoUpdates.Contents).
			Because("The system would otherwise update and reboot by itself, perhaps together with the rest of etcd.", "host.updates")
	}
}

func addKubeDirectories(p *plan.Plan) {
	if !p.Node.RunsKubelet() {
		return
	}
	var owner string
	if !p.Node.Skips(cluster.ConcernUsers) {
		owner, p.KubeAccount = "kube", !slices.Contains(p.OS.Accounts.ReadOnlyUsers, "kube")
	}
	const why = "A directory that Kubernetes expects, with the owner that Kubespray gives it."
	for _, dir := range []string{
		"/etc/kubernetes", "/etc/kubernetes/manifests", "/etc/cni/net.d", "/var/lib/kubelet/volumeplugins", p.OS.BinDir + "/kubernetes-scripts",
	} {
		p.Directory(dir).OwnedBy(owner, "").Because(why, "skip")
	}
	plugins := p.Directory("/opt/cni/bin").Because(why, "skip", "flannel.mode")
	// Other network plugins, Cilium among them, write here as a root that may not override permissions.
	if p.Cluster.Flannel.Mode != cluster.FlannelNone {
		plugins.OwnedBy(owner, "")
	}
	p.Directory("/var/lib/cni").Because(why)
	p.Directory("/etc/kubernetes/ssl").Because(why)
	p.Link("/etc/kubernetes/pki", "/etc/kubernetes/ssl").Because("kubeadm's name for the directory that Kubespray calls ssl.")
}
