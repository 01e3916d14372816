// Package host sets up the operating system: what Kubespray's preinstall role did, as files.
package host

import (
	"embed"
	"fmt"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.conf *.service *.sh
var files embed.FS

var sources = plan.Embedded(files)

const trustUnit = "parbake-trust.service"

// Add sets up a node.
func Add(p *plan.Plan) {
	AddInstaller(p)
	addKernel(p)
	addSELinux(p)
	addTime(p)
	addUpdates(p)
	if p.Node.RunsKubelet() {
		addKubeDirectories(p)
	}
}

// AddInstaller adds only what the temporary system that installs a node needs, to download and to be logged in to.
func AddInstaller(p *plan.Plan) {
	if setsHostname(p.Node) {
		p.File("/etc/hostname", p.Node.Name+"\n").
			Because("The node's name.", "name").
			OnChange(plan.Reimage)
	}
	if !p.Node.Skips(cluster.ConcernUsers) && len(p.Cluster.SSHKeys) > 0 {
		p.SSHKeys("core", p.Cluster.SSHKeys).
			Because("Lets the holders of these keys log in.", "sshKeys")
	}
	addHosts(p)
	addTrustedCAs(p)
}

func setsHostname(n *cluster.Node) bool { return !n.Pool && !n.Skips(cluster.ConcernHostname) }

func addTrustedCAs(p *plan.Plan) {
	const key = "host.caCertificates"
	certificates := p.Node.Host.CACertificates
	for i, ca := range certificates {
		p.File(fmt.Sprintf("%s/parbake-%d.pem", p.OS.CADir, i+1), p.Values.PEM(ca)).
			PrivateIf(ca.IsDeferred()).
			Because("A CA that the system trusts.", key).
			OnChange(plan.Restart)
	}
	if len(certificates) > 0 {
		p.Unit(trustUnit, sources.Fill(p, trustUnit, "@UPDATE@", p.OS.UpdateCA)).Enable().
			Because("Adds the site's CAs to the trust store before anything is downloaded.", key).
			OnChange(plan.Restart)
	}
}

func addSELinux(p *plan.Plan) {
	mode := p.Node.Host.SELinux
	if string(mode) == p.OS.SELinuxMode {
		return
	}
	p.File("/etc/selinux/config", fmt.Sprintf("SELINUX=%s\nSELINUXTYPE=%s\n", mode, p.OS.SELinuxPolicy)).
		Because("The SELinux mode. Kubespray's default is permissive.", "host.selinux").
		OnChange(plan.Reboot)
}

func addUpdates(p *plan.Plan) {
	if p.Node.Host.Updates != cluster.UpdatesOff || p.Node.Skips(cluster.ConcernUpdates) {
		return
	}
	const why = "The system would otherwise update and reboot by itself, perhaps together with the rest of etcd."
	p.File(p.OS.NoUpdates.Path, p.OS.NoUpdates.Contents).
		Because(why, "host.updates").
		OnChange(plan.Restart)
}

func addKubeDirectories(p *plan.Plan) {
	owner := addKubeAccount(p)
	directory := func(path string, settings ...string) *plan.Item {
		return p.Directory(path).
			Because("A directory that Kubernetes expects, with the owner that Kubespray gives it.", settings...).
			OnChange(plan.Live)
	}
	for _, path := range []string{
		"/etc/kubernetes",
		"/etc/kubernetes/manifests",
		"/etc/cni/net.d",
		kube.VolumePluginDir,
		p.OS.BinDir + "/kubernetes-scripts",
	} {
		directory(path, "skip").OwnedBy(owner, "")
	}
	plugins := directory(plan.CNIDir, "skip", "flannel.mode")
	// Other network plugins, Cilium among them, write here as a root that may not override permissions.
	if p.Cluster.Flannel.Mode != cluster.FlannelNone {
		plugins.OwnedBy(owner, "")
	}
	directory("/var/lib/cni")
	directory(kube.CertDir)
	p.Link("/etc/kubernetes/pki", kube.CertDir).
		Because("kubeadm's name for the directory that Kubespray calls ssl.").
		OnChange(plan.Live)
}

// addKubeAccount returns the owner of Kubernetes' directories, which is empty for root.
func addKubeAccount(p *plan.Plan) string {
	const user, group = "kube", "kube-cert"
	if p.Node.Skips(cluster.ConcernUsers) {
		return ""
	}
	if !slices.Contains(p.OS.Accounts.ReadOnlyUsers, user) {
		const why = "Owns Kubernetes' directories, as on a Kubespray node."
		p.SystemGroup(group).Because(why, "os", "roles")
		p.SystemUser(user, group, "Kubernetes user").Because(why, "os", "roles")
	}
	return user
}
