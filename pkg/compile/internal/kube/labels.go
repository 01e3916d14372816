package kube

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

// Labels splits a node's labels into those that its kubelet sets, and those that a kubelet is not allowed
// to set on itself, such as node-role.kubernetes.io/*. The control plane sets the second kind.
func Labels(n *cluster.Node) (own, restricted map[string]string) {
	all := map[string]string{}
	if n.Pool {
		all[PoolLabel] = n.Name
	}
	if n.Has(cluster.RoleControlPlane) {
		all[controlPlaneRole] = ""
		if !n.Has(cluster.RoleWorker) {
			all["node.kubernetes.io/exclude-from-external-load-balancers"] = ""
		}
	}
	maps.Copy(all, n.Labels)
	own, restricted = map[string]string{}, map[string]string{}
	for key, value := range all {
		if kubeletMaySet(key) {
			own[key] = value
		} else {
			restricted[key] = value
		}
	}
	return own, restricted
}

// kubeletLabels are the exceptions that k8s.io/kubelet/pkg/apis lists.
var kubeletLabels = []string{
	"kubernetes.io/hostname",
	"kubernetes.io/arch",
	"kubernetes.io/os",
	"topology.kubernetes.io/zone",
	"topology.kubernetes.io/region",
	"beta.kubernetes.io/arch",
	"beta.kubernetes.io/os",
	"beta.kubernetes.io/instance-type",
	"failure-domain.beta.kubernetes.io/zone",
	"failure-domain.beta.kubernetes.io/region",
}

func kubeletMaySet(key string) bool {
	namespace, _, prefixed := strings.Cut(key, "/")
	within := func(domain string) bool { return prefixed && strings.HasSuffix("."+namespace, "."+domain) }
	if !within("kubernetes.io") && !within("k8s.io") {
		return true
	}
	return within("kubelet.kubernetes.io") || within("node.kubernetes.io") || slices.Contains(kubeletLabels, key)
}

// Taints returns a node's taints. A control-plane node takes other pods only if it is also a worker.
func Taints(n *cluster.Node) []cluster.Taint {
	reserved := cluster.Taint{Key: controlPlaneRole, Effect: "NoSchedule"}
	listed := slices.ContainsFunc(n.Taints, func(t cluster.Taint) bool {
		return t.Key == reserved.Key && t.Effect == reserved.Effect
	})
	if n.Has(cluster.RoleControlPlane) && !n.Has(cluster.RoleWorker) && !listed {
		return append([]cluster.Taint{reserved}, n.Taints...)
	}
	return n.Taints
}
