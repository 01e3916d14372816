package cluster

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// These flags and fields follow from other settings, which the values name.
var (
	derivedKubeletFlags = map[string]string{
		"node-ip":              "the node's ip",
		"hostname-override":    "the node's name",
		"node-labels":          "labels",
		"register-with-taints": "taints",
		"max-pods":             maxPodsKey,
		"config":               kubeletFieldsKey,
		"resolv-conf":          "dns",
	}
	derivedKubeletFields = map[string]string{
		"maxPods":            maxPodsKey,
		"clusterDomain":      "dns.domain",
		"registerWithTaints": "taints",
		"resolvConf":         "dns",
	}
)

// checkKubelets checks the cluster's settings, and each distinct set that a node has.
func (l *loader) checkKubelets() {
	checked := map[NodeKubernetes]bool{}
	check := func(doc *yamldoc.Value, k NodeKubernetes) {
		l.checkRange(doc, maxPodsKey, k.MaxPods, 1, 65535)
		if !checked[k] {
			checked[k] = true
			l.checkFlagsIn(doc, kubeletFlagsKey, k.ExtraArgs.Kubelet.Map(), derivedKubeletFlags)
			l.checkFieldsIn(doc, kubeletFieldsKey, k.Kubelet.Map(), derivedKubeletFields)
		}
	}
	check(l.doc, l.Kubernetes.NodeKubernetes)
	for _, n := range l.Nodes {
		check(n.doc, n.Kubernetes)
		l.warnOfUnusedKubeletSettings(n)
	}
}

// warnOfUnusedKubeletSettings leaves the top of the file to checkDockerMode.
func (l *loader) warnOfUnusedKubeletSettings(n *Node) {
	if n.InKubernetes() {
		return
	}
	for _, key := range []string{maxPodsKey, kubeletFieldsKey, kubeletFlagsKey} {
		v := n.doc.Get(key)
		if !v.IsSet() || v.Pos() == l.Source(key) || n.RunsKubelet() && key != maxPodsKey {
			continue
		}
		// A group may have other nodes, which do run a kubelet.
		isOwn := strings.HasPrefix(v.Path, "nodes")
		switch {
		case l.Flannel.Mode == FlannelDocker && key == maxPodsKey:
			l.advisef(rule.SettingUnused, n.doc, key, "this has no effect when flannel.mode is docker; remove it")
		case l.Flannel.Mode == FlannelDocker && l.Flannel.RunAs != RunAsStaticPod:
			l.advisef(rule.SettingUnused, n.doc, key, "this has no effect when no node runs a kubelet; remove it")
		case isOwn && !hasInvalidRole(n):
			l.advisef(rule.SettingUnused, n.doc, key, "this has no effect on a node that runs only etcd; remove it")
		}
	}
}

// checkMaxPods checks that a node's subnet has an address for each of its pods.
func (l *loader) checkMaxPods(pods podNetwork, addresses int) {
	for _, n := range l.Nodes {
		if !n.InKubernetes() || n.Kubernetes.MaxPods <= addresses {
			continue
		}
		doc, key := l.doc, l.firstSet(pods.nodePrefixKey, maxPodsKey, pods.key)
		if n.Source(maxPodsKey) != l.Source(maxPodsKey) {
			doc, key = n.doc, maxPodsKey
		}
		l.shortagef(doc, key,
			"a /%d subnet has addresses for %d pods, and kubernetes.maxPods is %d; lower %s or maxPods",
			pods.nodePrefix, addresses, n.Kubernetes.MaxPods, pods.nodePrefixKey)
	}
}

// explainClusterWideKeys rewords the errors of keys that are unknown under a group's, node's or pool's
// kubernetes, and known under the one at the top of the file.
func (l *loader) explainClusterWideKeys(layers []*yamldoc.Value) {
	misplaced := map[diag.Position]string{}
	for _, layer := range layers {
		for _, key := range clusterWideKeys {
			if v := layer.Get(key); v != nil {
				misplaced[v.KeyPos()] = key
			}
		}
	}
	for i, p := range l.problems {
		key, isMisplaced := misplaced[p.Position]
		if !isMisplaced || !strings.HasPrefix(p.Message, "unknown key") {
			continue
		}
		l.problems[i].Message = key + " is the same for the whole cluster; move it to the top of the file"
		if key == "kubernetes.featureGates" {
			l.problems[i].Message += ", or set kubernetes.kubelet.featureGates here"
		}
	}
}

var clusterWideKeys = slices.Concat(
	keysOnlyOf[Kubernetes, NodeKubernetes]("kubernetes."),
	keysOnlyOf[ExtraArgs, NodeExtraArgs]("kubernetes.extraArgs."),
)

func keysOnlyOf[Whole, Part any](prefix string) (keys []string) {
	for _, key := range yamldoc.Keys[Whole]() {
		if !slices.Contains(yamldoc.Keys[Part](), key) {
			keys = append(keys, prefix+key)
		}
	}
	return keys
}
