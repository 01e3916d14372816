package cluster

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

// These flags and fields follow from other settings, which the values name.
var (
	derivedAPIServerFlags = map[string]string{
		"service-cluster-ip-range": "network.services",
		"service-node-port-range":  "kubernetes.nodePortRange",
		"etcd-servers":             "etcd.external",
		"secure-port":              "kubernetes.endpoint",
	}
	derivedControllerManagerFlags = map[string]string{
		"cluster-cidr":             "network.pods",
		"service-cluster-ip-range": "network.services",
		"node-cidr-mask-size":      "network.nodePrefix",
	}
	derivedKubeProxyFields = map[string]string{
		"mode":        "kubernetes.proxyMode",
		"clusterCIDR": "network.pods",
	}
)

func (l *loader) checkKubernetes() {
	k := l.Kubernetes
	l.checkEach(l.doc, "kubernetes.certSANs", k.CertSANs, isHostOrWildcard, "a host name or address")
	l.checkFlags("kubernetes.extraArgs.apiServer", k.ExtraArgs.APIServer, derivedAPIServerFlags)
	l.checkFlags("kubernetes.extraArgs.controllerManager", k.ExtraArgs.ControllerManager, derivedControllerManagerFlags)
	l.checkFlags("kubernetes.extraArgs.scheduler", k.ExtraArgs.Scheduler, nil)
	l.checkKubelets()
	l.checkFieldsIn(l.doc, "kubernetes.kubeProxy", k.KubeProxy, derivedKubeProxyFields)

	if l.Flannel.Mode == FlannelDocker {
		return
	}
	if k.NodePortRange.First <= APIServerPort && APIServerPort <= k.NodePortRange.Last {
		l.advisef(rule.NodePortsCoverAPI, l.doc, "kubernetes.nodePortRange",
			"%s includes the API server's port %d, which a Service could then take; narrow it",
			k.NodePortRange, APIServerPort)
	}
	l.checkBootstrap()
	if k.ProxyMode == ProxyNone && k.Bootstrap == BootstrapKubeadm {
		l.warnUnused("with kubernetes.proxyMode none", "kubernetes.kubeProxy")
	}
}

func isHostOrWildcard(name string) bool { return isHost(strings.TrimPrefix(name, "*.")) }

func (l *loader) checkBootstrap() {
	if l.Kubernetes.Bootstrap == BootstrapNone {
		l.warnUnused("with kubernetes.bootstrap none, where another tool sets up the cluster",
			"kubernetes.endpoint",
			"kubernetes.certSANs",
			"kubernetes.manifests",
			"kubernetes.kubeProxy",
			"kubernetes.extraArgs.apiServer",
			"kubernetes.extraArgs.controllerManager",
			"kubernetes.extraArgs.scheduler",
		)
		return
	}
	// A role that did not parse may be a misspelt control-plane, and has its own error.
	if len(l.controlPlane) == 0 && len(l.Nodes) > 0 && !slices.ContainsFunc(l.Nodes, hasInvalidRole) {
		l.errorf(l.doc, l.firstSet("kubernetes.bootstrap", "nodes", "pools"),
			"no node has the role control-plane, so kubeadm has no cluster to form; "+
				"give it to a node, or set kubernetes.bootstrap to none")
	}
}

func hasInvalidRole(n *Node) bool {
	return slices.ContainsFunc(n.Roles, func(role Role) bool {
		return !slices.Contains(role.Values(), string(role))
	})
}

// checkFlags checks the names of a component's flags, and refuses those that follow from another setting.
func (l *loader) checkFlags(key string, flags, derived map[string]string) {
	l.checkFlagsIn(l.doc, key, flags, derived)
}

func (l *loader) checkFlagsIn(doc *yamldoc.Value, key string, flags, derived map[string]string) {
	for name := range flags {
		if !flagPattern.MatchString(name) {
			l.keyErrorf(doc, key+"."+name,
				"%q is not a flag name; write it with no leading hyphens, like \"audit-log-maxage: 30\"", name)
		} else if setting, ok := derived[name]; ok {
			l.keyErrorf(doc, key+"."+name, "--%s follows from %s; set that instead", name, setting)
		}
	}
}

// checkFieldsIn checks the fields of a component's configuration, and refuses those that parbake sets.
func (l *loader) checkFieldsIn(doc *yamldoc.Value, key string, fields map[string]any, derived map[string]string) {
	if _, err := json.Marshal(fields); err != nil {
		l.errorf(doc, key, "Kubernetes reads this as JSON, which has no such number (%v); write a finite one", err)
	}
	for name := range fields {
		if setting, ok := derived[name]; ok {
			l.keyErrorf(doc, key+"."+name, "%s follows from %s; set that instead", name, setting)
		} else if name == "kind" || name == "apiVersion" {
			l.keyErrorf(doc, key+"."+name, "parbake sets %s; remove it", name)
		}
	}
}

func (l *loader) checkLabels(n *Node) {
	for key, value := range n.Labels {
		at := "labels." + key
		switch {
		case !isLabelKey(key):
			l.keyErrorf(n.doc, at, "%q is not a label key; write it like topology.kubernetes.io/zone", key)
		case !isLabelValue(value):
			l.errorf(n.doc, at,
				"%q is not a label value; use up to 63 letters, digits, hyphens, underscores and dots", value)
		case n.Pool && strings.Contains(key, "node-restriction.kubernetes.io/"):
			l.keyErrorf(n.doc, at, "%s is meant to be out of a node's reach, but any node can claim to be in a pool; "+
				"set it on named nodes", key)
		}
	}
	l.warnUnusedInDockerMode(n, "labels")
}

func (l *loader) checkTaints(n *Node) {
	listed := map[Taint]bool{}
	for i, taint := range n.Taints {
		identity := Taint{Key: taint.Key, Effect: taint.Effect}
		if listed[identity] {
			l.errorf(n.doc, item("taints", i), "%s repeats the key and effect of an earlier taint; keep one", taint)
		}
		listed[identity] = true
	}
	l.warnUnusedInDockerMode(n, "taints")
}

func (l *loader) warnUnusedInDockerMode(n *Node, key string) {
	if l.Flannel.Mode == FlannelDocker && n.doc.Field(key).IsSet() {
		l.advisef(rule.SettingUnused, n.doc, key,
			"this has no effect when flannel.mode is docker; remove it")
	}
}
