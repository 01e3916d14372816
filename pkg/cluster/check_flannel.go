package cluster

import "regexp"

func (l *loader) checkFlannel() {
	f := l.Flannel
	l.checkRange(l.doc, "flannel.vni", f.VNI, 1, 9999) // beyond it, flannel-v6.VNI is too long for a link name
	l.checkRange(l.doc, "flannel.port", f.Port, 1, 65535)
	if l.doc.Get("flannel.etcdPrefix").IsSet() && !pathPattern.MatchString(f.EtcdPrefix) {
		l.errorf(l.doc, "flannel.etcdPrefix", "%q is not a key prefix; write it like /coreos.com/network", f.EtcdPrefix)
	}
	if f.Backend != VXLAN {
		l.warnUnused("with the "+string(f.Backend)+" backend",
			"flannel.vni", "flannel.directRouting", "flannel.checksumOffload")
	}
	if f.Backend == HostGW {
		l.warnUnused("with the host-gw backend", "flannel.port")
	}
	if f.Mode == FlannelDocker {
		l.checkDockerMode()
		return
	}
	if f.Mode == FlannelNone {
		l.warnUnused("with flannel.mode none",
			"flannel.backend", "flannel.version", "flannel.interface", "flannel.interfaceRegex")
	}
	l.warnUnused("unless flannel.mode is docker", "flannel.etcdPrefix")
	if f.RunAs == RunAsStaticPod {
		l.errorf(l.doc, "flannel.runAs", "static-pod is for flannel.mode docker; in mode %s remove the key", f.Mode)
	}
}

func (l *loader) checkDockerMode() {
	const remedy = "remove it, or set flannel.mode to cni"
	needKubernetes := []string{"kubernetes.bootstrap", "network.podsV6", "network.servicesV6", "network.nodePrefixV6"}
	for _, key := range needKubernetes {
		if v := l.doc.Get(key); v.IsSet() {
			l.errorf(l.doc, key, "%q needs Kubernetes, and flannel.mode is docker; %s", v.Text, remedy)
		}
	}
	if l.DNS.ClusterOnHost {
		l.errorf(l.doc, "dns.clusterOnHost", "there is no cluster DNS when flannel.mode is docker; %s", remedy)
	}
	for _, n := range l.controlPlane {
		l.errorf(n.doc, "roles", "the role control-plane is refused when flannel.mode is docker, "+
			"where every node can read all of etcd; %s", remedy)
	}
	l.warnUnused("when flannel.mode is docker",
		"network.services",
		"dns.domain",
		"kubernetes.endpoint",
		"kubernetes.certSANs",
		"kubernetes.proxyMode",
		"kubernetes.nodePortRange",
		"kubernetes.manifests",
		"kubernetes.kubeProxy",
		"kubernetes.maxPods",
	)
	if l.Flannel.RunAs != RunAsStaticPod {
		l.warnUnused("when no node runs a kubelet", "kubernetes.version", "kubernetes.kubelet", "kubernetes.extraArgs")
	}
}

func (l *loader) checkNodeFlannel(n *Node) {
	f := n.Flannel
	if f.Interface != "" && !linkPattern.MatchString(f.Interface) {
		l.errorf(n.doc, "flannel.interface",
			"%q is not a link name; write it like eth1, or use flannel.interfaceRegex for a pattern", f.Interface)
	}
	if f.InterfaceRegex == "" || !n.RunsFlannel() {
		return
	}
	const key = "flannel.interfaceRegex"
	link, address := n.LinkName(), n.IPv4()
	pattern, err := regexp.Compile(f.InterfaceRegex)
	switch {
	case err != nil:
		l.errorf(n.doc, key, "%v; write a Go regular expression, like ^192\\.0\\.2\\.", err)
	case f.Interface != "":
		l.errorf(n.doc, key, "flannel.interface (line %d) already picks the link; keep one of the two",
			n.Source("flannel.interface").Line)
	case link == "" || !address.IsValid():
		// The pattern may match what the node finds at boot.
	case !pattern.MatchString(link) && !pattern.MatchString(address.String()):
		l.errorf(n.doc, key,
			"%q matches neither the link %s of %s nor its address %s; correct it, or remove it to use that link",
			f.InterfaceRegex, link, n.Name, address)
	}
}
