package kubespray_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/kubespray"
)

func TestProductionSettingsCarryOver(t *testing.T) {
	const oidc = `
kube_oidc_auth: true
kube_oidc_url: https://login.example
kube_oidc_client_id: k8s
`
	names := func(c *cluster.Cluster) any {
		o := c.Kubernetes.OIDC
		return []string{o.UsernameClaim, o.UsernamePrefix, o.GroupsClaim, o.GroupsPrefix}
	}
	gates := func(c *cluster.Cluster) any {
		k := c.Kubernetes
		return fmt.Sprint(k.FeatureGates, k.ExtraArgs.APIServer, k.ExtraArgs.Scheduler, k.KubeProxy, k.Kubelet)
	}
	proxyMode := func(c *cluster.Cluster) any { return c.Kubernetes.ProxyMode }
	for _, test := range []struct {
		name, variables string
		read            func(*cluster.Cluster) any
		want            any
	}{{
		name:      "users keep the API server's default names",
		variables: oidc,
		read:      names,
		want:      []string{"sub", "https://login.example#", "", "oidc:"},
	}, {
		name:      "an email address has no prefix",
		variables: oidc + "kube_oidc_username_claim: email\nkube_oidc_groups_claim: teams",
		read:      names,
		want:      []string{"email", "", "teams", ""},
	}, {
		name:      "prefixes",
		variables: oidc + "kube_oidc_username_prefix: '-'\nkube_oidc_groups_claim: g\nkube_oidc_groups_prefix: 'x:'",
		read:      names,
		want:      []string{"sub", "", "g", "x:"},
	}, {
		name:      "the audit log stays where it was on the host",
		variables: "kubernetes_audit: true\naudit_log_path: /var/log/api.json\naudit_log_maxage: '90'",
		read:      func(c *cluster.Cluster) any { return []any{c.Kubernetes.Audit.Path, c.Kubernetes.Audit.MaxAge} },
		want:      []any{"/var/log/kubernetes/audit/api.json", 90},
	}, {
		name:      "audit rules",
		variables: "kubernetes_audit: true\naudit_policy_custom_rules: |\n  - level: None\n  - level: Metadata\n",
		read:      func(c *cluster.Cluster) any { return len(c.Kubernetes.Audit.Rules) },
		want:      2,
	}, {
		name:      "the hardening guide",
		variables: "kube_pod_security_use_default: true\nkubelet_rotate_server_certificates: true",
		read:      func(c *cluster.Cluster) any { return c.Kubernetes.Hardening },
		want:      cluster.HardeningCIS,
	}, {
		name:      "a gate that is gone takes no other with it",
		variables: "kube_feature_gates: [TTLAfterFinished=true, ContextualLogging=False]",
		read:      gates,
		want:      "map[ContextualLogging:false] map[] map[] map[] map[]",
	}, {
		name:      "a component's gates replace the common ones",
		variables: "kube_feature_gates: [ContextualLogging=false]\nkube_scheduler_feature_gates: [AllBeta=true]",
		read:      gates,
		want: "map[] map[feature-gates:ContextualLogging=false] map[feature-gates:AllBeta=true] " +
			"map[featureGates:map[ContextualLogging:false]] map[featureGates:map[ContextualLogging:false]]",
	}, {
		name: "etcd's flags",
		variables: "etcd_quota_backend_bytes: 8589934592\netcd_metrics_port: 2381\n" +
			"etcd_extra_vars: {ETCD_LOG_FORMAT: console, ETCD_NAME: other}",
		read: func(c *cluster.Cluster) any { return c.Etcd.ExtraArgs.Map() },
		want: map[string]string{
			"quota-backend-bytes": "8589934592", "listen-metrics-urls": "http://0.0.0.0:2381", "log-format": "console",
		},
	}, {
		name:      "etcd's snapshots",
		variables: "etcd_backup_retention_count: 14",
		read:      func(c *cluster.Cluster) any { return []any{c.Etcd.Backup.Path, c.Etcd.Backup.Keep} },
		want:      []any{"/var/backups/etcd", 14},
	}, {
		name:      "Cilium in place of kube-proxy",
		variables: "kube_network_plugin: cilium\ncilium_kube_proxy_replacement: strict",
		read:      proxyMode,
		want:      cluster.ProxyNone,
	}, {
		name:      "Cilium beside kube-proxy",
		variables: "kube_network_plugin: cilium\ncilium_kube_proxy_replacement: partial",
		read:      proxyMode,
		want:      cluster.ProxyIPVS,
	}, {
		name:      "flannel keeps kube-proxy",
		variables: "kube_network_plugin: flannel\nkube_proxy_remove: true",
		read:      proxyMode,
		want:      cluster.ProxyIPVS,
	}, {
		name:      "the kubelet's flags",
		variables: `kubelet_custom_flags: ["--v=2", "--log-flush-frequency 3s --enable-controller-attach-detach"]`,
		read:      func(c *cluster.Cluster) any { return c.Node("w1").Kubelet().Flags },
		want:      map[string]string{"v": "2", "log-flush-frequency": "3s", "enable-controller-attach-detach": "true"},
	}} {
		t.Run(test.name, func(t *testing.T) {
			inventoryOf(t, files{all: test.variables})
			result, problems := kubespray.Import(".", kubespray.Options{})
			if problems.HasErrors() {
				t.Fatal(problems)
			}
			c, problems := cluster.Parse("cluster.yaml", result.File)
			if c == nil {
				t.Fatalf("%v\n%s", problems, result.File)
			}
			t.Logf("%s\n%s", result.File, result.Report())
			if got := test.read(c); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestEachHostKeepsItsKubeletSettings(t *testing.T) {
	inventoryOf(t, files{
		all:                        "kube_cpu_reserved: 200m",
		"group_vars/kube_node.yml": "kubelet_max_pods: 60\nkube_cpu_reserved: 300m",
		"host_vars/w2":             "kubelet_config_extra_args: {podPidsLimit: 500, noSuchField: 1}",
	})
	result, c := mustImport(t, ".")
	for name, want := range map[string]string{
		"cp": "110 map[kubeReserved:map[cpu:200m]]",
		"w1": "60 map[kubeReserved:map[cpu:300m]]",
		"w2": "60 map[kubeReserved:map[cpu:300m] podPidsLimit:500]",
	} {
		k := c.Node(name).Kubelet()
		if got := fmt.Sprint(k.MaxPods, k.Fields); got != want {
			t.Errorf("%s has %s, want %s, in\n%s", name, got, want, result.File)
		}
	}
	if report := result.Report(); !strings.Contains(report, "noSuchField") {
		t.Errorf("the report does not name the field that was left out:\n%s", report)
	}
}

func TestAMistakeIsFoundAmongManyKindsOfKubelet(t *testing.T) {
	var hosts strings.Builder
	hosts.WriteString(threeHosts)
	for i := range 40 {
		fmt.Fprintf(&hosts, "n%d kubelet_pod_pids_limit=%d\n", i, 1000+i)
	}
	inventoryOf(t, files{"hosts": hosts.String(), "host_vars/n39": "kubelet_topology_manager_policy: fastest"})
	_, c := mustImport(t, ".")
	if got := fmt.Sprint(c.Node("n39").Kubelet().Fields); got != "map[podPidsLimit:1039]" {
		t.Errorf("the last host has %s", got)
	}
}
