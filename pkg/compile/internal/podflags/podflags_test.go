package podflags_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

func TestLayers(t *testing.T) {
	const (
		nodes   = "os: flatcar\nnodes: [{name: a, roles: [control-plane, etcd], ip: 192.0.2.1}]\n"
		cis     = "hardening: cis, "
		gates   = "featureGates: {B: false, A: true}, "
		plugins = podflags.EnablePlugins
	)
	users := func(flags string) string { return "extraArgs: {apiServer: {" + flags + "}}" }
	for name, c := range map[string]struct{ settings, flag, want string }{
		"no audit by default":       {"", "audit-log-path", ""},
		"the hardening audits":      {cis, "audit-log-maxage", "30"},
		"a key over its default":    {cis + "audit: {maxAge: 0}", "audit-log-maxage", "0"},
		"the user over a key":       {"audit: {}, " + users("audit_log_maxage: 7"), "audit-log-maxage", "7"},
		"the user over a hardening": {cis + users("profiling: true"), "profiling", "true"},
		"plugins alone":             {users(plugins + ": AlwaysPullImages"), plugins, "AlwaysPullImages"},
		"plugins add up": {
			cis + users("enable_admission_plugins: 'AlwaysPullImages,NodeRestriction'"), plugins,
			"DenyServiceExternalIPs,EventRateLimit,AlwaysPullImages,NodeRestriction",
		},
		"a plugin is taken out": {
			cis + users("disable-admission-plugins: DenyServiceExternalIPs"), plugins, "NodeRestriction,EventRateLimit",
		},
		"gates are sorted": {gates, podflags.Gates, "A=true,B=false"},
		"gates add up": {
			gates + users("feature-gates: 'kube:B=true'"), podflags.Gates, "A=true,kube:B=true",
		},
		"anonymous paths":         {cis, podflags.Authentication, podflags.AuthenticationPath},
		"they give way to a flag": {cis + users("oidc-client-id: a"), podflags.Authentication, ""},
	} {
		t.Run(name, func(t *testing.T) {
			flags := podflags.APIServer(plantest.New(t, nodes+"kubernetes: {"+c.settings+"}").Cluster)
			if got := flags.Get(c.flag).Value; got != c.want {
				t.Errorf("--%s is %q, want %q", c.flag, got, c.want)
			}
		})
	}
}
