package flannel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	certDir = "/etc/flannel/certs"
	podPath = "/etc/kubernetes/manifests/flannel-pod.manifest"
)

var daemonSettings = []string{
	"flannel.runAs", "flannel.etcdPrefix", "flannel.interface", "flannel.interfaceRegex",
	"ip", "accessIP", "etcd.external",
}

// addDaemon runs flanneld with its leases in etcd.
func addDaemon(p *plan.Plan) {
	c := p.Cluster
	p.Uses(Invariants...)
	p.Directory(certDir).WithMode(0o750).
		Because("flanneld's credentials for etcd.", "flannel.mode").
		OnChange(plan.Live)
	tls := etcd.AddClient(p, "flanneld", etcd.Files{
		CA:   certDir + "/ca_cert.crt",
		Cert: certDir + "/cert.crt",
		Key:  certDir + "/key.pem",
	})
	endpoints := strings.Join(etcd.Endpoints(c), ",")
	addNetworkConfig(p, endpoints, tls)

	flags := []string{
		"--ip-masq",
		"--iptables-forward-rules=true",
		"--etcd-prefix=" + c.Flannel.EtcdPrefix,
		"--etcd-endpoints=" + endpoints,
	}
	if tls != (etcd.Files{}) {
		flags = append(flags, "--etcd-cafile="+tls.CA, "--etcd-certfile="+tls.Cert, "--etcd-keyfile="+tls.Key)
	}
	flags = append(flags, LinkFlags(p)...)
	if c.Flannel.RunAs == cluster.RunAsStaticPod {
		addPod(p, flags, tls)
	} else {
		addService(p, flags)
	}
}

// addNetworkConfig has the node store flannel's network config in etcd.
func addNetworkConfig(p *plan.Plan, endpoints string, tls etcd.Files) {
	etcd.DownloadClient(p)
	p.File("/etc/flannel/network.json", NetworkConfig(p.Cluster)+"\n").
		Because("The network config that etcd must hold.", ConfigSettings...).
		OnChange(plan.Reimage)
	env := plan.Env(
		"ETCDCTL_ENDPOINTS", endpoints,
		"ETCDCTL_CACERT", tls.CA,
		"ETCDCTL_CERT", tls.Cert,
		"ETCDCTL_KEY", tls.Key,
		"CONFIG_KEY", strings.TrimRight(p.Cluster.Flannel.EtcdPrefix, "/")+"/config",
	)
	p.File("/etc/flannel/etcd.env", env).
		Because("Where the network config is kept.", "flannel.etcdPrefix", "etcd.external", "ip", "accessIP").
		OnChange(plan.Live)

	const why = "Stores the network config in etcd if there is none, and fails if another is there."
	sources.Script(p, "parbake-flannel-config").Because(why, "flannel.mode").OnChange(plan.Live)
	sources.Unit(p, "flannel-config.service").Enable().Because(why, "flannel.mode").OnChange(plan.Live)
}

func addService(p *plan.Plan, flags []string) {
	program := catalog.FlanneldDownload(p.Cluster.Flannel.Version, string(p.Node.Arch))
	p.Download(program).
		Because("flanneld, which puts the node on the overlay.", "flannel.version", "flannel.runAs").
		OnChange(plan.Restart)

	for i, flag := range flags {
		flags[i] = plan.Argument(flag)
	}
	const unit = "flanneld.service"
	p.Unit(unit, sources.Fill(p, unit, "@FLAGS@", strings.Join(flags, " \\\n  "))).Enable().
		Because("Leases the node's subnet and routes to the others. "+
			"It replaces any shipped unit of this name, which would need Docker.", daemonSettings...).
		OnChange(plan.Restart)
}

func addPod(p *plan.Plan, flags []string, tls etcd.Files) {
	var mounts, volumes strings.Builder
	paths := []string{tls.CA, tls.Cert, tls.Key}
	slices.Sort(paths)
	// One file may hold both a certificate and its key.
	for i, path := range slices.Compact(paths) {
		if path != "" {
			fmt.Fprintf(&mounts, "        - {name: etcd-%d, mountPath: %s, readOnly: true}\n", i, toJSON(path))
			fmt.Fprintf(&volumes, "    - {name: etcd-%d, hostPath: {path: %s, type: File}}\n", i, toJSON(path))
		}
	}
	for i, flag := range flags {
		// The kubelet expands $(NAME) in arguments, and turns $$ into $.
		flags[i] = strings.ReplaceAll(flag, "$", "$$")
	}
	image := Image(p.Cluster)
	p.Image(image).Because("flanneld, as a static pod.", "flannel.version", "flannel.runAs")

	text := sources.Fill(p, "flannel-pod.manifest",
		"@IMAGE@", image,
		"@FLAGS@", toJSON(flags),
		"@MOUNTS@\n", mounts.String(),
		"@VOLUMES@\n", volumes.String(),
	)
	const why = "flanneld as a static pod. " +
		"The kubelet runs it on containerd, so it does not need the Docker that waits for it."
	p.File(podPath, text).
		Because(why, append(slices.Clip(daemonSettings), "flannel.version")...).
		OnChange(plan.Restart)
}
