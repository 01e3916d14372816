package kubelet

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// addRegistration writes what a kubelet sets only on a Node that it creates. A restart would not bring a change to
// the Node, so they have a file of their own, and the record has them for apply.
func addRegistration(p *plan.Plan) {
	var labels, taints, flags []string
	own, _ := kube.Labels(p.Node)
	for key, value := range own {
		labels = append(labels, key+"="+value)
	}
	for _, taint := range kube.Taints(p.Node) {
		taints = append(taints, taint.String())
	}

	p.Facts[record.KubeletLabels] = sortedList(labels)
	if labels != nil {
		flags = append(flags, "--node-labels="+sortedList(labels))
	}
	if taints != nil {
		p.Facts[record.KubeletTaints] = sortedList(taints)
		flags = append(flags, "--register-with-taints="+sortedList(taints))
	}
	if flags != nil {
		p.File("/etc/parbake/labels.env", plan.Env("REGISTER", strings.Join(flags, " "))).
			Because("The labels and taints with which the kubelet creates its Node.", "labels", "taints", "roles").
			OnChange(plan.API)
	}
}

func sortedList(members []string) string {
	return strings.Join(slices.Sorted(slices.Values(members)), ",")
}
