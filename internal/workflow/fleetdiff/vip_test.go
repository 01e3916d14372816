package fleetdiff

import (
	"strings"
	"testing"
)

func TestVIPHazards(t *testing.T) {
	const (
		vip  = "kubernetes.vip"
		both = "the API endpoint; " + vip
	)
	for _, test := range []struct{ before, after, topics, says string }{
		{"", "vip: 192.0.2.10", vip, "from none to 192.0.2.10: the first control-plane node that changes raises"},
		{"vip: 192.0.2.10", "vip: 192.0.2.9", vip, "one control-plane node, then all workers"},
		{"vip: 192.0.2.10", "", vip, "from 192.0.2.10 to none: the old address goes"},
		{"endpoint: 192.0.2.10", "vip: 192.0.2.10", vip, "nothing else may hold it"},
		{"endpoint: lb.example", "vip: 192.0.2.10", both, "old nodes go on dialling the old one"},
		{
			"vip: 192.0.2.10, endpoint: k8s.example", "vip: 192.0.2.9, endpoint: k8s.example",
			vip, "have k8s.example:6443 lead to it",
		},
		{"vip: 192.0.2.10", "vip: 192.0.2.10, endpoint: k8s.example", "the API endpoint", "to k8s.example:6443"},
		{"vip: 192.0.2.10", "vip: 192.0.2.10, maxPods: 50", "", ""},
	} {
		file := func(keys string) string { return nodes + "kubernetes: {" + keys + "}\n" }
		for way, report := range eachWay(t, file(test.before), file(test.after)) {
			if text := report.Text(false); topicsOf(report) != test.topics || !strings.Contains(text, test.says) {
				t.Errorf("%s: from {%s} to {%s}: want the topics %q and the words %q, got %q",
					way, test.before, test.after, test.topics, test.says, report.Hazards)
			}
		}
	}
}

func TestANodeThatJoinsTheControlPlaneDoesNotAddTheVIP(t *testing.T) {
	before := nodes + "kubernetes: {vip: 192.0.2.10}\n"
	after := strings.Replace(before, "192.0.2.21}", "192.0.2.21, roles: [control-plane]}", 1)
	for way, report := range eachWay(t, before, after) {
		if got := topicsOf(report); got != "" {
			t.Errorf("%s: got %q", way, got)
		}
	}
}
