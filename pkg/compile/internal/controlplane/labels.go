package controlplane

import (
	"encoding/json"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const labelsPath = "/etc/parbake/node-labels.json"

type labelsByName map[string]map[string]string

// restrictedLabels lists only the nodes that have any, so that a plain worker changes nothing here.
var restrictedLabels = plan.PerCluster(func(c *cluster.Cluster) string {
	wanted := struct {
		Nodes labelsByName `json:"nodes"`
		Pools labelsByName `json:"pools"`
	}{labelsByName{}, labelsByName{}}
	for _, n := range c.Nodes {
		_, restricted := kube.Labels(n)
		if len(restricted) == 0 || !n.InKubernetes() {
			continue
		}
		if n.Pool {
			wanted.Pools[n.Name] = restricted
		} else {
			wanted.Nodes[n.Name] = restricted
		}
	}
	data, _ := json.MarshalIndent(wanted, "", "  ") // maps of strings always encode
	return string(data) + "\n"
})

func addLabels(p *plan.Plan) {
	const why = "Sets the labels that a kubelet may not give itself, such as node-role.kubernetes.io/*."
	p.File(labelsPath, restrictedLabels(p)).
		Because(why, "labels", "roles").
		OnChange(plan.API)
	addService(p, "parbake-node-labels", why)
}
