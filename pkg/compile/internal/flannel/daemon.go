package flannel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/needs"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const certDir = "/etc/flannel/certs"

var daemonSettings = []string{"flannel.runAs", "flannel.etcdPrefix", "flannel.interface", "flannel.interfaceRegex", "ip", "accessIP", "etcd.external"}

// addDaemon runs flanneld with its leases in etcd.
func addDaemon(p *plan.Plan) {
	c := p.Cluster
	p.Directory(certDir).WithMode(0o750).Because("flanneld's credentials for etcd.", "flannel.mode")
	tls := etcd.AddClient(p, "flanneld", etcd.Files{CA: certDir + "/ca_cert.crt", Cert: certDir + "/cert.crt", Key: certDir + "/key.pem"})
	endpoints := strings.Join(etcd.Endpoints(c), ",")

	p.File("/etc/flannel/network.json", NetworkConfig(c)+"\n").Because("The network config that etcd must hold.", ConfigSettings...)
	p.File("/etc/flannel/etcd.env", plan.Env("ETCDCTL_ENDPOINTS", endpoints, "ETCDCTL_CACERT", tls.CA, "ETCDCTL_CERT", tls.Cert, "ETCDCTL_KEY", tls.Key,
		"CONFIG_KEY", strings.TrimRight(c.Flannel.EtcdPrefix, "/")+"/config")).
		Because("Where the network config is kept.", "flannel.etcdPrefix", "etcd.external", "ip", "accessIP")
	const whyConfig = "Stores the network config in etcd if there is none, and fails if another is there."
	sources.Script(p, "parbake-flannel-config").Because(whyConfig, "flannel.mode")
	sources.Unit(p, "flannel-config.service").Enable().Because(whyConfig, "flannel.mode")

	flags := []string{"--ip-masq", "--iptables-forward-rules=true", "--etcd-prefix=" + c.Flannel.EtcdPrefix, "--etcd-endpoints=" + endpoints}
	if tls != (etcd.Files{}) {
		flags = append(flags, "--etcd-cafile="+tls.CA, "--etcd-certfile="+tls.Cert, "--etcd-keyfile="+tls.Key)
	}
	flags = append(flags, LinkFlags(p)...)
	if c.Flannel.RunAs == cluster.RunAsStaticPod {
		addPod(p, flags, tls)
		return
	}
	for i, flag := range flags {
		flags[i] = plan.Argument(flag)
	}
	const unit = "flanneld.service"
	p.Unit(unit, strings.Replace(sources.Text(p, unit), "@FLAGS@", strings.Join(flags, " \\\n  "), 1)).Enable().
		Because("Leases the node's subnet and routes to the others. It replaces any shipped unit of this name, which would need Docker.", daemonSettings...)
}

func addPod(p *plan.Plan, flags []string, tls etcd.Files) {
	var mounts, volumes strings.Builder
	// One file may hold both a certificate and its key.
	for i, path := range slices.Compact(slices.Sorted(slices.Values([]string{tls.CA, tls.Cert, tls.Key}))) {
		if path != "" {
			fmt.Fprintf(&mounts, "        - {name: etcd-%d, mountPath: %s, readOnly: true}\n", i, toJSON(path))
			fmt.Fprintf(&volumes, "    - {name: etcd-%d, hostPath: {path: %s, type: File}}\n", i, toJSON(path))
		}
	}
	for i, flag := range flags {
		// The kubelet expands $(NAME) in arguments, and turns $$ into $.
		flags[i] = strings.ReplaceAll(flag, "$", "$$")
	}
	const manifest = "flannel-pod.manifest"
	fill := strings.NewReplacer("@IMAGE@", needs.FlannelImage(p.Cluster), "@FLAGS@", toJSON(flags), "@MOUNTS@\n", mounts.String(), "@VOLUMES@\n", volumes.String())
	p.File("/etc/kubernetes/manifests/"+manifest, fill.Replace(sources.Text(p, manifest))).
		Because("flanneld as a static pod. The kubelet runs it on containerd, so it does not need the Docker that waits for it.",
			append(slices.Clip(daemonSettings), "flannel.version")...)
}
