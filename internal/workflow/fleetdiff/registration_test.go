package fleetdiff

import (
	"strings"
	"testing"
)

func TestLabelsAndTaintsReachTheNodeObject(t *testing.T) {
	const (
		restricted = "labels: {node-role.kubernetes.io/edge: ''}"
		revalued   = "labels: {node-role.kubernetes.io/edge: x}"
		taints     = "taints: ['a:NoSchedule', 'b:NoSchedule']"
		advice     = "kubectl delete node while each of these is off: w2\n"
		prepared   = "kubernetes: {bootstrap: none}\n"
	)
	for name, test := range map[string]struct{ rest, before, after, deleted, unlabelled string }{
		"a new label":           {after: "labels: {rack: a}", deleted: "w2"},
		"a changed label":       {before: "labels: {rack: a}", after: "labels: {rack: b}", deleted: "w2"},
		"a dropped taint":       {before: "taints: ['gpu:NoSchedule']", deleted: "w2"},
		"a taint's value":       {before: taints, after: "taints: ['a=1:NoSchedule', 'b:NoSchedule']", deleted: "w2"},
		"a taint, with kubeadm": {rest: prepared, after: "taints: ['gpu:NoSchedule']", deleted: "w2"},
		"a new role":            {after: "roles: [control-plane]", deleted: "w2"},
		"taints in a new order": {before: taints, after: "taints: ['b:NoSchedule', 'a:NoSchedule']"},
		"something else":        {before: "labels: {rack: a}", after: "labels: {rack: a}, host: {modules: [rbd]}"},

		"a new restricted label":     {after: restricted},
		"a dropped restricted label": {before: restricted, unlabelled: "w2"},
		"a changed restricted label": {before: restricted, after: revalued, unlabelled: "w2"},
	} {
		withWorker := func(settings string) string {
			return test.rest + nodes + "  - {name: w2, ip: 192.0.2.22, " + settings + "}\n"
		}
		for way, report := range eachWay(t, withWorker(test.before), withWorker(test.after)) {
			var deleted, unlabelled []string
			for _, step := range report.Steps {
				deleted = append(deleted, step.DeleteNode...)
				if step.Action == "unlabel" {
					unlabelled = step.Nodes
				}
			}
			if strings.Join(deleted, " ") != test.deleted || strings.Join(unlabelled, " ") != test.unlabelled {
				t.Errorf("%s, %s: got:\n%s", name, way, report.Text(false))
			}
			for _, text := range []string{report.Text(false), report.Markdown()} {
				if strings.Contains(text, advice) != (test.deleted != "") {
					t.Errorf("%s, %s: got:\n%s", name, way, text)
				}
			}
		}
	}
}
