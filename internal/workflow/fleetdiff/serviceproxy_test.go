package fleetdiff

import (
	"strings"
	"testing"
)

func TestSwitchingKubeProxyOffOrOnIsAHazard(t *testing.T) {
	const with = "flannel: {mode: none}\n" + nodes
	const without = "kubernetes: {proxyMode: none}\nsilence: [no-service-proxy]\n" + with
	for want, files := range map[string][2]string{
		"from none to your own: kube-proxy keeps running": {with, without},
		"from your own to none: kube-proxy starts beside": {without, with},
	} {
		for way, report := range eachWay(t, files[0], files[1]) {
			if len(report.Hazards) != 1 || !strings.Contains(report.Hazards[0].String(), want) {
				t.Errorf("%s: want %q, got %v", way, want, report.Hazards)
			}
		}
	}

	promoted := strings.Replace(without, "192.0.2.21}", "192.0.2.21, roles: [control-plane]}", 1)
	for way, report := range eachWay(t, without, promoted) {
		if strings.Contains(topicsOf(report), "kube-proxy") {
			t.Errorf("%s: a worker that joins the control plane draws %v", way, report.Hazards)
		}
	}
}
