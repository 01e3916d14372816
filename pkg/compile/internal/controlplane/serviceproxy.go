package controlplane

import (
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// proxyReplacement is a fact only of a cluster without kube-proxy.
const proxyReplacement record.Fact = "kubernetes.proxyReplacement"

var serviceProxy = &plan.Invariant{
	Fact:  proxyReplacement,
	Topic: "the replacement for kube-proxy",
	Of: func(c *cluster.Cluster) string {
		if !c.RunsKubeadm() || c.RunsKubeProxy() {
			return ""
		}
		return "your own"
	},
	Judge: func(before, after record.Facts) string {
		switch {
		case !bothHaveAPI(before, after):
			return "" // one side is no control plane of parbake's, and says nothing of kube-proxy
		case after[proxyReplacement] == "":
			return "kube-proxy starts beside the replacement, which nothing deletes, and both route Services; " +
				"turn the replacement off, and reboot each node to clear its rules"
		}
		return "kube-proxy keeps running, and is no longer upgraded; once the replacement serves Services, " +
			"delete the DaemonSet and ConfigMap kube-proxy in kube-system, and reboot each node to clear its rules"
	},
}
