package cluster

import (
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

func (l *loader) check() {
	l.checkName()
	l.checkSSHKeys()
	l.checkNetwork()
	l.checkDNS()
	l.checkFlannel()
	l.checkEtcd()
	l.checkKubernetes()
	l.checkArtifacts()
	for _, n := range l.Nodes {
		l.checkNode(n)
		l.checkHost(n)
		l.checkLink(n)
	}
	l.checkFleet()
	_, problems := l.PublicValues()
	for _, p := range problems {
		if !l.failed[p.Position] {
			l.problems = append(l.problems, p)
		}
	}
}

func (l *loader) checkName() {
	const longest = 40 // it is a part of longer names, which have limits of their own
	switch {
	case l.Name == "":
		l.errorf(l.doc, "name", "the cluster has no name; add \"name: demo\"")
	case !isDomain(l.Name) || len(l.Name) > longest:
		l.errorf(l.doc, "name", "%q is not a cluster name; use up to %d letters, digits, hyphens and dots", l.Name, longest)
	}
}

func (l *loader) checkSSHKeys() {
	for i, key := range l.SSHKeys {
		at := item("sshKeys", i)
		// No message quotes the value, which may be a private key.
		if strings.Contains(key, "PRIVATE KEY") || strings.HasPrefix(key, "PuTTY-User-Key") {
			l.errorf(l.doc, at, "this is a private key; give its public half, the one line of the .pub file")
		} else if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key)); err != nil || strings.ContainsAny(key, "\r\n") {
			l.errorf(l.doc, at, "this is not one SSH public key; paste the one line of a .pub file, which starts like \"ssh-ed25519 AAAA\"")
		}
	}
}

func (l *loader) checkFlannel() {
	f := l.Flannel
	l.checkRange(l.doc, "flannel.vni", f.VNI, 1, 9999) // beyond it, flannel-v6.VNI is too long for a link name
	l.checkRange(l.doc, "flannel.port", f.Port, 1, 65535)
	if l.doc.Get("flannel.etcdPrefix").IsSet() && !pathPattern.MatchString(f.EtcdPrefix) {
		l.errorf(l.doc, "flannel.etcdPrefix", "%q is not a key prefix; write it like /coreos.com/network", f.EtcdPrefix)
	}
	if f.Backend != VXLAN {
		l.unused("with the "+string(f.Backend)+" backend", "flannel.vni", "flannel.directRouting", "flannel.checksumOffload")
	}
	if f.Backend == HostGW {
		l.unused("with the host-gw backend", "flannel.port")
	}
	switch f.Mode {
	case FlannelDocker:
		l.checkDockerMode()
	case FlannelNone:
		l.unused("with flannel.mode none", "flannel.backend", "flannel.version", "flannel.interface", "flannel.interfaceRegex")
		fallthrough
	default:
		l.unused("unless flannel.mode is docker", "flannel.etcdPrefix")
		if f.RunAs == RunAsStaticPod {
			l.errorf(l.doc, "flannel.runAs", "static-pod is for flannel.mode docker; in mode %s remove the key", f.Mode)
		}
	}
}

func (l *loader) checkDockerMode() {
	const remedy = "remove it, or set flannel.mode to cni"
	for _, key := range []string{"kubernetes.bootstrap", "network.podsV6", "network.servicesV6", "network.nodePrefixV6"} {
		if v := l.doc.Get(key); v.IsSet() {
			l.errorf(l.doc, key, "%q needs Kubernetes, and flannel.mode is docker; %s", v.Text, remedy)
		}
	}
	if l.DNS.ClusterOnHost {
		l.errorf(l.doc, "dns.clusterOnHost", "there is no cluster DNS when flannel.mode is docker; %s", remedy)
	}
	for _, n := range l.controlPlane {
		l.errorf(n.doc, "roles", "the role control-plane is refused when flannel.mode is docker, where every node can read all of etcd; %s", remedy)
	}
	l.unused("when flannel.mode is docker", "network.services", "dns.domain", "kubernetes.endpoint", "kubernetes.certSANs", "kubernetes.proxyMode",
		"kubernetes.nodePortRange", "kubernetes.manifests", "kubernetes.kubeProxy", "kubernetes.maxPods")
	if l.Flannel.RunAs != RunAsStaticPod {
		l.unused("when no node runs a kubelet", "kubernetes.version", "kubernetes.kubelet", "kubernetes.extraArgs")
	}
}

func (l *loader) checkEtcd() {
	if external := l.Etcd.External; external != nil {
		l.checkExternalEtcd(external)
		l.unused("with etcd.external", "etcd.awaitRestore")
		return
	}
	if l.Etcd.AwaitRestore && !l.Lock.Exists() {
		at, key := locate(l.doc, "etcd.awaitRestore")
		l.problems.Notef(at, key, "there is no lock, so this may be a new cluster, whose etcd would never start; set this key after the first boot")
	}
	switch count := len(l.etcd); {
	case count == 0 && l.Flannel.Mode == FlannelDocker && len(l.Nodes) > 0:
		l.errorf(l.doc, "flannel.mode", "mode docker keeps its leases in etcd, and no node has the role etcd; give it to one, three or five nodes, or set etcd.external")
	case count > 0 && count%2 == 0 || count > 5:
		members := make([]string, min(count, 8))
		for i := range members {
			members[i] = l.etcd[i].Name
		}
		l.errorf(l.etcd[count-1].doc, "roles", "etcd would have %d members (%s); give the role etcd to one, three or five nodes, since an even member adds no safety and more slow every write",
			count, strings.Join(members, ", "))
	}
}

func (l *loader) checkExternalEtcd(e *ExternalEtcd) {
	const key = "etcd.external"
	for _, n := range l.etcd {
		l.errorf(n.doc, "roles", "%s has the role etcd, but etcd.external names another etcd; remove one of the two", n.Name)
	}
	if len(e.Endpoints) == 0 {
		l.errorf(l.doc, key+".endpoints", "an external etcd needs endpoints, like [https://etcd1.corp.example:2379]")
	}
	for i, endpoint := range e.Endpoints {
		if at := item(key+".endpoints", i); !isWebURL(endpoint) || strings.Contains(endpoint, ",") {
			l.errorf(l.doc, at, "%q is not an etcd endpoint; write it like https://etcd1.corp.example:2379", withoutCredentials(endpoint))
		} else if strings.HasPrefix(endpoint, "http:") && e.CA.IsSet() {
			l.errorf(l.doc, at, "%s does not use TLS, so the certificates would not be used; write https://", endpoint)
		}
	}
	if e.CA.IsSet() != e.Cert.IsSet() || e.Cert.IsSet() != e.Key.IsSet() {
		l.errorf(l.doc, key, "give ca, cert and key together: flanneld ignores a ca that comes alone, and kubeadm refuses it")
	}
	for name, p := range map[string]PEM{"ca": e.CA, "cert": e.Cert, "key": e.Key} {
		l.checkOneSource(l.doc, key+"."+name)
		if p.OnNode != "" && !pathPattern.MatchString(p.OnNode) {
			l.errorf(l.doc, key+"."+name+".onNode", "%q is not a plain absolute path; write it like /etc/ssl/etcd/%s.pem", p.OnNode, name)
		}
	}
}

func (l *loader) checkArtifacts() {
	if mirror := l.Artifacts.Mirror; mirror != "" && !isWebURL(mirror) {
		l.errorf(l.doc, "artifacts.mirror", "%q is not a plain http or https URL; write it like http://192.0.2.2:8080/artifacts", withoutCredentials(mirror))
	}
	for host, registry := range l.Artifacts.Registries {
		key := "artifacts.registries." + host
		if !isWebURL("https://"+host) || strings.Contains(host, "/") || host != strings.ToLower(host) {
			l.keyErrorf(l.doc, key, "%q is not a registry; write its host in lower case, like docker.io or registry.corp.example:5000", withoutCredentials(host))
		}
		if registry.Mirror != "" && !isWebURL(registry.Mirror) {
			l.errorf(l.doc, key+".mirror", "%q is not a plain http or https URL; write it like https://mirror.corp.example, with credentials in username and password",
				withoutCredentials(registry.Mirror))
		}
		if registry.Username.IsSet() != registry.Password.IsSet() {
			l.errorf(l.doc, key, "give username and password together")
		}
		if l.Flannel.Mode == FlannelDocker && l.Flannel.RunAs != RunAsStaticPod && registry.Mirror != "" && (host != "docker.io" || registry.Username.IsSet()) {
			l.warnf(l.doc, key+".mirror", "Docker takes a mirror only for docker.io, and cannot log in to it; pull these images by the mirror's own name")
		}
		l.checkOneSource(l.doc, key+".username")
		l.checkOneSource(l.doc, key+".password")
		l.checkBaked(l.doc, key+".ca", registry.CA)
	}
}

// checkOneSource refuses {env: A, file: B}.
func (l *loader) checkOneSource(doc *yamldoc.Value, key string) {
	v := doc.Get(key)
	if v.IsSet() && v.Kind == yamldoc.Map && len(v.Filter((*yamldoc.Value).IsSet).Items) != 1 {
		l.errorf(doc, key, "give exactly one source, like {env: NAME} or {file: PATH}; set an inherited one to null")
	}
}

func (l *loader) checkBaked(doc *yamldoc.Value, key string, p PEM) {
	l.checkOneSource(doc, key)
	if p.OnNode != "" {
		l.errorf(doc, key+".onNode", "onNode is only for etcd.external; give the path of a file to bake in")
	}
}

// checkRange checks a number, if the file sets it.
func (l *loader) checkRange(doc *yamldoc.Value, key string, value, least, most int) {
	if (value < least || value > most) && doc.Get(key).IsSet() {
		l.errorf(doc, key, "%d is out of range; use %d to %d", value, least, most)
	}
}

func (l *loader) checkEach(doc *yamldoc.Value, key string, values []string, valid func(string) bool, what string) {
	for i, value := range values {
		if !valid(value) {
			l.errorf(doc, item(key, i), "%q is not %s", value, what)
		}
	}
}

// unused warns of the settings that are written but that nothing will read.
func (l *loader) unused(when string, keys ...string) {
	for _, key := range keys {
		if l.doc.Get(key).IsSet() {
			l.warnf(l.doc, key, "this has no effect %s; remove it", when)
		}
	}
}
