package controlplane

import (
	"net"
	"path"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

var endpoint = &plan.Invariant{
	Fact:  record.APIEndpoint,
	Topic: "the API endpoint",
	Of: func(c *cluster.Cluster) string {
		if !c.RunsKubeadm() {
			return ""
		}
		return c.APIEndpoint().String()
	},
	Judge: judgeEndpoint,
}

var floatingAddress = &plan.Invariant{
	Fact:  record.VIP,
	Topic: string(record.VIP),
	Of: func(c *cluster.Cluster) string {
		if !c.Kubernetes.VIP.IsValid() {
			return ""
		}
		return c.Kubernetes.VIP.String()
	},
	Judge: judgeVIP,
}

func judgeEndpoint(before, after record.Facts) string {
	if !bothHaveAPI(before, after) {
		return ""
	}
	// The control plane itself serves these two, and judgeVIP says for how long.
	if before[record.VIP] != after[record.VIP] && (dialsVIP(before) || dialsEachNode(before)) {
		return ""
	}
	return "old nodes go on dialling the old one; " +
		"keep it reachable, and in kubernetes.certSANs, until all have the change"
}

func judgeVIP(before, after record.Facts) string {
	if !bothHaveAPI(before, after) {
		return ""
	}
	if before[record.VIP] == "" {
		return "the first control-plane node that changes raises the address, so nothing else may hold it then, " +
			"and etcd's members move to an election timeout of 1 s; " +
			"change the control plane before the workers, and then write a new kubeconfig"
	}
	next := "then all workers, and only then the rest of the control plane; then write a new kubeconfig"
	if before[record.APIEndpoint] == after[record.APIEndpoint] {
		next = "then have " + before[record.APIEndpoint] + " lead to it, and only then change the others"
	}
	return "the old address goes with the last old control-plane node, which cuts off whoever still dials it; " +
		"change one control-plane node, " + next
}

// bothHaveAPI is false for the record of a node that joins or leaves the control plane.
func bothHaveAPI(before, after record.Facts) bool {
	return before[record.APIEndpoint] != "" && after[record.APIEndpoint] != ""
}

func dialsVIP(facts record.Facts) bool { return endpointHost(facts) == facts[record.VIP] }

func dialsEachNode(facts record.Facts) bool {
	matches, _ := path.Match(cluster.ControlPlaneName("*"), endpointHost(facts)) // the pattern is valid
	return matches
}

func endpointHost(facts record.Facts) string {
	host, _, _ := net.SplitHostPort(facts[record.APIEndpoint]) // one that cannot be read has no host
	return host
}
