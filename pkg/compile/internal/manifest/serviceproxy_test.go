package manifest_test

import (
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	ownPlugin = "flannel: {mode: none}\n"
	apiByEnv  = "env: [{name: KUBERNETES_SERVICE_HOST, value: api.example}]"
)

func workload(kind, hostNetwork, container string) string {
	return object("apps/v1", kind, "name: a",
		"spec: {template: {spec: {hostNetwork: "+hostNetwork+", containers: [{"+container+"}]}}}")
}

// withoutKubeProxy marks the mode if the row is to draw a message.
func withoutKubeProxy(top, manifest, want string) verifytest.Row {
	mode := "proxyMode: ▸none"
	if want == "" {
		mode = "proxyMode: none"
	}
	r := row(manifest, want, mode)
	r.Cluster += top
	return r
}

func TestRefusesFlannelWithNothingToServeServices(t *testing.T) {
	const want = "nothing would serve Services"
	verifytest.Expect(t, rulecase.Files{rulecase.ClusterFile: "kubernetes: {proxyMode: ▸None}\n"}, diag.Error, want)
	verifytest.ExpectRows(t, diag.Error, rows{
		"in the pod network": withoutKubeProxy("", workload("DaemonSet", "false", apiByEnv), want),
		"not on every node":  withoutKubeProxy("", workload("Deployment", "true", apiByEnv), want),
	})
}

func TestWarnsOfAServiceProxyThatIsMissingOrCannotStart(t *testing.T) {
	verifytest.Expect(t, rulecase.Files{rulecase.ClusterFile: ownPlugin + "kubernetes: {proxyMode: ▸none}\n"},
		diag.Warning, "no-service-proxy")
	verifytest.ExpectRows(t, diag.Warning, rows{
		"other manifests": withoutKubeProxy(ownPlugin, configMap("name: a"), "no-service-proxy"),
		"no address": withoutKubeProxy("", workload("DaemonSet", "true", "name: a"),
			"KUBERNETES_SERVICE_HOST=control-plane."),
		"kube-proxy's fields": row(workload("DaemonSet", "true", apiByEnv), "no effect with kubernetes.proxyMode none",
			"proxyMode: none", "kubeProxy: ▸{bindAddress: unchecked}"),
	})
}

func TestAcceptsAReplacementForKubeProxy(t *testing.T) {
	verifytest.PassRows(t, rows{
		"beside flannel":    withoutKubeProxy("", workload("DaemonSet", "true", apiByEnv), ""),
		"address in a flag": withoutKubeProxy("", workload("DaemonSet", "true", "args: ['https://192.0.2.11']"), ""),
		"an operator":       withoutKubeProxy(ownPlugin, workload("Deployment", "true", apiByEnv), ""),
		"another tool":      {Cluster: "butane: []\nkubernetes: {proxyMode: none, bootstrap: none}\n"},
	})
}
