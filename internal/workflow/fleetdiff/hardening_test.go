package fleetdiff

import (
	"strings"
	"testing"
)

func TestTurningHardeningOnIsAHazard(t *testing.T) {
	const (
		hardened   = nodes + "kubernetes: {hardening: cis}"
		unverified = nodes + "kubernetes: {hardening: cis, extraArgs: {apiServer: {kubelet-certificate-authority: ''}}}"
	)
	for _, test := range []struct {
		before, after            string
		refusesPods, cutsKubelet bool
	}{
		{before: nodes, after: hardened, refusesPods: true, cutsKubelet: true},
		{before: nodes, after: unverified, refusesPods: true},
		{before: unverified, after: hardened},
		{before: hardened, after: nodes},
	} {
		for way, report := range eachWay(t, test.before, test.after) {
			var told string
			for _, hazard := range report.Hazards {
				told += hazard.String()
			}
			if strings.Contains(told, "Pod Security") != test.refusesPods ||
				strings.Contains(told, "logs and exec fail") != test.cutsKubelet {
				t.Errorf("%s: got %q for:\n%s", way, told, test.after)
			}
		}
	}
}
