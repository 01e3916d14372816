package cluster

import (
	"encoding/json"
	"slices"
	"strings"
)

func (l *loader) checkKubernetes() {
	k := l.Kubernetes
	l.checkRange(l.doc, "kubernetes.maxPods", k.MaxPods, 1, 65535)
	l.checkEach(l.doc, "kubernetes.certSANs", k.CertSANs, func(name string) bool { return isHost(strings.TrimPrefix(name, "*.")) }, "a host name or address")
	l.checkFlags("kubernetes.extraArgs.apiServer", k.ExtraArgs.APIServer, map[string]string{
		"service-cluster-ip-range": "network.services", "service-node-port-range": "kubernetes.nodePortRange",
		"etcd-servers": "etcd.external", "secure-port": "kubernetes.endpoint",
	})
	l.checkFlags("kubernetes.extraArgs.controllerManager", k.ExtraArgs.ControllerManager, map[string]string{
		"cluster-cidr": "network.pods", "service-cluster-ip-range": "network.services", "node-cidr-mask-size": "network.nodePrefix",
	})
	l.checkFlags("kubernetes.extraArgs.scheduler", k.ExtraArgs.Scheduler, nil)
	l.checkFlags("kubernetes.extraArgs.kubelet", k.ExtraArgs.Kubelet, map[string]string{
		"node-ip": "the node's ip", "hostname-override": "the node's name", "node-labels": "labels", "register-with-taints": "taints",
		"max-pods": "kubernetes.maxPods", "config": "kubernetes.kubelet", "resolv-conf": "dns",
	})
	l.checkOwnedFields("kubernetes.kubelet", k.Kubelet, map[string]string{
		"maxPods": "kubernetes.maxPods", "clusterDomain": "dns.domain", "registerWithTaints": "taints", "resolvConf": "dns",
	})
	l.checkOwnedFields("kubernetes.kubeProxy", k.KubeProxy, map[string]string{"mode": "kubernetes.proxyMode", "clusterCIDR": "network.pods"})

	if l.Flannel.Mode == FlannelDocker {
		return
	}
	if k.NodePortRange.First <= APIServerPort && APIServerPort <= k.NodePortRange.Last {
		l.warnf(l.doc, "kubernetes.nodePortRange", "%s includes the API server's port %d, which a Service could then take; narrow it", k.NodePortRange, APIServerPort)
	}
	if k.Bootstrap == BootstrapNone {
		l.unused("with kubernetes.bootstrap none, where another tool sets up the cluster", "kubernetes.endpoint", "kubernetes.certSANs", "kubernetes.manifests",
			"kubernetes.kubeProxy", "kubernetes.extraArgs.apiServer", "kubernetes.extraArgs.controllerManager", "kubernetes.extraArgs.scheduler")
	} else if len(l.controlPlane) == 0 && len(l.Nodes) > 0 && !l.anyRoleUnread() {
		l.errorf(l.doc, l.firstSet("kubernetes.bootstrap", "nodes", "pools"),
			"no node has the role control-plane, so kubeadm has no cluster to form; give it to a node, or set kubernetes.bootstrap to none")
	}
}

func (l *loader) anyRoleUnread() bool {
	return slices.ContainsFunc(l.Nodes, func(n *Node) bool { return n.Has("") })
}

// checkFlags checks flag names. The flags in owned follow from the setting that it names.
func (l *loader) checkFlags(key string, flags, owned map[string]string) {
	for name := range flags {
		if !flagPattern.MatchString(name) {
			l.keyErrorf(l.doc, key+"."+name, "%q is not a flag name; write it with no leading hyphens, like \"audit-log-maxage: 30\"", name)
		} else if setting, ok := owned[name]; ok {
			l.keyErrorf(l.doc, key+"."+name, "--%s follows from %s; set that instead", name, setting)
		}
	}
}

func (l *loader) checkOwnedFields(key string, fields map[string]any, owned map[string]string) {
	if _, err := json.Marshal(fields); err != nil {
		l.errorf(l.doc, key, "Kubernetes reads this as JSON, which has no such number (%v); write a finite one", err)
	}
	for name := range fields {
		if setting, ok := owned[name]; ok {
			l.keyErrorf(l.doc, key+"."+name, "%s follows from %s; set that instead", name, setting)
		} else if name == "kind" || name == "apiVersion" {
			l.keyErrorf(l.doc, key+"."+name, "parbake sets %s; remove it", name)
		}
	}
}

func (l *loader) checkLabels(n *Node) {
	for key, value := range n.Labels {
		switch at := "labels." + key; {
		case !isLabelKey(key):
			l.keyErrorf(n.doc, at, "%q is not a label key; write it like topology.kubernetes.io/zone", key)
		case !isLabelValue(value):
			l.errorf(n.doc, at, "%q is not a label value; use up to 63 letters, digits, hyphens, underscores and dots", value)
		case n.Pool && strings.Contains(key, "node-restriction.kubernetes.io/"):
			l.keyErrorf(n.doc, at, "%s is meant to be out of a node's reach, but any node can claim to be in a pool; set it on named nodes", key)
		}
	}
	listed := map[[2]string]bool{}
	for i, taint := range n.Taints {
		identity := [2]string{taint.Key, taint.Effect}
		if listed[identity] {
			l.errorf(n.doc, item("taints", i), "%s repeats the key and effect of an earlier taint; keep one", taint)
		}
		listed[identity] = true
	}
	if l.Flannel.Mode == FlannelDocker {
		for _, key := range []string{"labels", "taints"} {
			if n.doc.Field(key).IsSet() {
				l.warnf(n.doc, key, "this has no effect when flannel.mode is docker; remove it")
			}
		}
	}
}
