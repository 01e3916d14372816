package firstrelease

import (
	"path"
	"regexp"
	"strings"
)

// Files that tell what kind of node this is.
const (
	everyNode    = "/etc/sysctl.d/90-parbake.conf"
	downloadList = "/etc/parbake/downloads"
	etcdEnv      = "/etc/etcd/etcd.env"
	dockerEnv    = "/etc/flannel/bridge.env"
	flanneldEnv  = "/etc/flannel/etcd.env"
	flanneldCert = "/etc/flannel/certs/cert.crt"
	kubeletEnv   = "/etc/parbake/kubelet.env"
	// kubeletConfig is missing with kubernetes.bootstrap: none, where the rest of /etc/kubernetes is the user's.
	kubeletConfig   = "/etc/kubernetes/kubelet-config.yaml"
	kubeletCert     = "/etc/kubernetes/ssl/kubelet-client.crt"
	controlPlaneEnv = "/etc/parbake/control-plane.env"
	podsWritten     = "/var/lib/parbake/control-plane.done"
	resolvedConf    = "/etc/systemd/resolved.conf.d/parbake.conf"
)

// A family is some paths that the release owned, on a node that has the family's sign.
type family struct {
	sign     string
	patterns []string
	// text is what the release wrote, for a path that may as well be the system's or the user's.
	text *regexp.Regexp
}

// families has all that the release wrote, except what cannot be told from the user's own: the host's name, the time
// zone, a registry's CA and Docker's logins, a client's credentials for etcd, and directories.
var families = []family{
	{sign: everyNode, patterns: expand(`
		/etc/sysctl.d/90-parbake.conf
		/etc/modules-load.d/parbake.conf
		/etc/profile.d/parbake-proxy.sh
		/etc/parbake/{downloads,proxy.env}
		/etc/zincati/config.d/90-parbake.toml
		{/etc/ssl/certs,/etc/pki/ca-trust/source/anchors}/parbake-{[0-9],[0-9][0-9]}.pem
		/etc/systemd/{resolved,timesyncd}.conf.d/parbake.conf
		/etc/systemd/network/00-parbake-overlay.network
		/etc/systemd/network/10-parbake{,-trunk,-member[0-9],-member[0-9][0-9]}.network
		/etc/systemd/network/10-parbake-{bond,vlan}.netdev
		/etc/systemd/network/*.network.d/parbake-{dns,mtu}.conf
		/etc/NetworkManager/conf.d/parbake-{dns,mtu,overlay}.conf
		/etc/NetworkManager/system-connections/parbake{,-dhcp,-trunk,-member[0-9],-member[0-9][0-9]}.nmconnection
		UNITS/NetworkManager-wait-online.service.d/parbake.conf
		UNITS/{containerd,docker}.service.d/parbake-proxy.conf
		UNITS/parbake-{cluster-dns,download,trust}.service
		UNITS/flannel-wait.{path,service}
		/etc/flannel/wait.env
		BIN/parbake-{download,flannel-wait}`)},
	// The stamps of the downloads. They come back with a revert, so that the old programs are not fetched again.
	{sign: everyNode, patterns: expand("/var/lib/parbake/downloads/" + strings.Repeat("[0-9a-f]", 32))},

	written(everyNode, "/etc/hosts", `127.0.0.1 localhost localhost.localdomain\n`+
		`::1 localhost localhost6 localhost6.localdomain\n(\S+ \S+\n)+`),
	written(everyNode, "UNITS/swap.target", `-> /dev/null`),
	written(everyNode, "/etc/selinux/config", `SELINUX=\w+\nSELINUXTYPE=\w+\n`),
	written(everyNode, "/etc/flatcar/update.conf", `SERVER=disabled\nREBOOT_STRATEGY=off\n`),
	written(everyNode, "/etc/chrony.conf", `(server \S+ iburst\n)+`+
		`driftfile /var/lib/chrony/drift\nmakestep 1.0 3\nrtcsync\nlogdir /var/log/chrony\n`),
	written(everyNode, "/etc/systemd/network/50-flannel.link",
		`\[Match]\nOriginalName=flannel\*\n\n\[Link]\nMACAddressPolicy=none\n`),
	written(resolvedConf, "/etc/resolv.conf",
		`(search .*\n)?(nameserver \S+\n)+options ndots:\d+ timeout:\d+ attempts:\d+\n`),
	written(unitDir+"/parbake-cluster-dns.service", "/etc/resolv.conf", `-> ../run/systemd/resolve/stub-resolv.conf`),

	{sign: etcdEnv, patterns: expand(`
		/etc/etcd/etcd.env
		/etc/ssl/etcd/ssl/{ca,member,member-key}.pem
		UNITS/{etcd,parbake-etcd-answer}.service
		BIN/parbake-{etcdctl,etcd-answer,etcd-promote,etcd-restore,etcd-start}`)},

	{sign: flanneldEnv, patterns: expand(`
		/etc/flannel/{etcd.env,network.json}
		/etc/kubernetes/manifests/flannel-pod.manifest
		UNITS/{flannel-config,flanneld}.service
		BIN/parbake-flannel-config`)},
	{sign: dockerEnv, patterns: expand(`
		/etc/flannel/bridge.env
		UNITS/docker.service.d/flannel-options.conf
		UNITS/flannel-wait.service.d/docker.conf
		UNITS/flannel-lease.{path,service}
		UNITS/multi-user.target.wants/docker.service
		BIN/parbake-docker-{bridge,lease}`)},

	{sign: kubeletEnv, patterns: expand(`
		/etc/parbake/kubelet.env
		/etc/{crictl.yaml,containerd/config.toml,flannel/flanneld.args}
		/etc/kubernetes/{kubelet-config.yaml,kubelet.conf.d/10-parbake.conf,addons/parbake/flannel.yaml}
		UNITS/containerd.service.d/10-parbake-config.conf
		UNITS/{kubelet.service,parbake-identity.service,parbake-resolver.path,parbake-resolver.service}
		BIN/parbake-{identity,resolver}`)},
	written(kubeletEnv, "UNITS/docker.{service,socket}", `-> /dev/null`),
	written(kubeletEnv, "/etc/containerd/certs.d/*/hosts.toml", `server = "\S+"\n`+
		`(\n\[host."\S+"]\ncapabilities = \["pull", "resolve"]\n)?(override_path = true\n)?(ca = "\S+"\n)?`),
	{sign: kubeletConfig, patterns: expand("/etc/kubernetes/{bootstrap-kubelet.conf,ssl/ca.crt}")},
	// On a pool's machine, kubelet.conf is the kubelet's own.
	{sign: kubeletCert, patterns: expand(`
		/etc/kubernetes/kubelet.conf
		/etc/kubernetes/ssl/kubelet-client.{crt,key}`)},

	{sign: controlPlaneEnv, patterns: expand(`
		/etc/parbake/{addons.env,control-plane.env,node-labels.json}
		/etc/kubernetes/kubeadm-config.yaml
		/etc/kubernetes/ssl/{ca.key,front-proxy-ca.crt,front-proxy-ca.key,sa.key,sa.pub,secrets_encryption.yaml}
		/etc/kubernetes/addons/parbake/{rbac,tokens}.yaml
		/etc/kubernetes/addons/user/[0-9][0-9][0-9][0-9]-*
		UNITS/parbake-{addons,control-plane,node-labels}.service
		BIN/parbake-{addons,control-plane,node-labels}`)},
	// What kubeadm made at the first boot. Later configs have the credentials, and write the pods anew when they boot.
	// The old pods are listed so that a revert brings them back: with its mark, the old unit would not write them.
	{sign: podsWritten, patterns: expand(`
		/var/lib/parbake/control-plane.done
		/etc/kubernetes/manifests/kube-{apiserver,controller-manager,scheduler}.yaml
		/etc/kubernetes/{admin,controller-manager,scheduler,super-admin}.conf
		/etc/kubernetes/ssl/{apiserver,apiserver-kubelet-client,front-proxy-client}.{crt,key}`)},
}

func written(sign, patterns, text string) family {
	return family{sign: sign, patterns: expand(patterns), text: regexp.MustCompile(`\A` + text + `\z`)}
}

func (f family) owns(file string, node files) bool {
	if !node.has(f.sign) || f.text != nil && !f.text.MatchString(node[file]) {
		return false
	}
	for _, pattern := range f.patterns {
		if fits, _ := path.Match(pattern, file); fits {
			return true
		}
	}
	return false
}

const unitDir = "/etc/systemd/system"

var (
	abbreviations = strings.NewReplacer("UNITS", unitDir, "BIN", "{/opt/bin,/usr/local/bin}")
	braces        = regexp.MustCompile(`^(.*?)\{(.*?)}(.*)$`)
)

// expand splits a text into patterns, and expands their braces as bash does.
func expand(text string) (patterns []string) {
	for word := range strings.FieldsSeq(abbreviations.Replace(text)) {
		parts := braces.FindStringSubmatch(word)
		if parts == nil {
			patterns = append(patterns, word)
			continue
		}
		for choice := range strings.SplitSeq(parts[2], ",") {
			patterns = append(patterns, expand(parts[1]+choice+parts[3])...)
		}
	}
	return patterns
}
