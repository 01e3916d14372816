package hardening_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

type rows = map[string]verifytest.Row

// with is a hardened cluster with further keys of kubernetes.
func with(keys, want string) verifytest.Row {
	return verifytest.Row{Cluster: "butane: []\nkubernetes: {hardening: cis, " + keys + "}\n", Want: want}
}

func apiServer(flags string) string { return "extraArgs: {apiServer: {" + flags + "}}" }

// applying is a hardened cluster with one file of manifests.
func applying(manifest, want string) verifytest.Row {
	row := with("manifests: site.bu", want)
	row.Snippet = manifest
	return row
}

func pod(namespace, spec string) string {
	return "---\napiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: " + namespace + "}\nspec: {" + spec + "}\n"
}

func container(fields string) string { return "containers: [{name: a, image: 'a:1', " + fields + "}]" }

func namespace(labels string) string {
	return "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: tools, labels: {" + labels + "}}\n"
}

const service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {ports: [{port: 80}], "

func TestRefusesClustersThatItCannotHarden(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, rows{
		"another tool": {Cluster: "butane: []\nkubernetes: {bootstrap: none, hardening: ▸cis}\n", Want: "that tool"},
		"Docker": {
			Cluster: verifytest.FlatcarDocker + "butane: []\nkubernetes: {hardening: ▸cis}\n",
			Want:    "there is none",
		},
	})
}

func TestWarnsOfSettingsThatUndoAControl(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"profiling":       with(apiServer("profiling: ▸true"), "control 1.2.15"),
		"underscores":     with(apiServer("service_account_lookup: ▸'false'"), "control 1.2.21"),
		"any kubelet":     with(apiServer("kubelet-certificate-authority: ▸''"), "control 1.2.5"),
		"no Node mode":    with(apiServer("authorization-mode: ▸RBAC"), "add Node"),
		"Pod Security":    with(apiServer("disable-admission-plugins: ▸PodSecurity"), "control 5.2.1"),
		"weak cipher":     with(apiServer("tls-cipher-suites: ▸TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"), "1.2.29"),
		"short audit":     with("audit: {maxAge: ▸7}", "control 1.2.17"),
		"scheduler":       with("extraArgs: {scheduler: {bind-address: ▸0.0.0.0}}", "control 1.4.2"),
		"kubelet's field": with("kubelet: {authentication: {anonymous: {enabled: ▸true}}}", "control 4.2.1"),
		"kubelet's flag":  with("extraArgs: {kubelet: {read-only-port: ▸10255}}", "control 4.2.4"),
		"no limit":        with("kubelet: {podPidsLimit: ▸-1}", "control 4.2.13"),
		"kube-proxy":      with("kubeProxy: {metricsBindAddress: ▸'0.0.0.0:10249'}", "control 4.3.1"),
		"feature gate":    with("featureGates: {RotateKubeletServerCertificate: ▸false}", "control 4.2.11"),
		"a group": {
			Cluster: hardened + "butane: []\ngroups: {g: {kubernetes: {kubelet: {seccompDefault: ▸false}}}}\n" +
				"nodes: [" + plane + ", {name: w, groups: [g]}]\n",
			Want: "control 4.2.14",
		},
	})
}

func TestWarnsOfManifestsThatWouldBeRefused(t *testing.T) {
	const daemonSet = "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: a}\n" +
		"spec: {template: {spec: {hostPID: ▸true, hostIPC: true}}}"
	verifytest.ExpectRows(t, diag.Warning, rows{
		"once for a workload": applying(daemonSet, "this DaemonSet for hostPID"),
		"privileged": applying(pod("default", container("securityContext: {privileged: ▸true}")),
			"a privileged container"),
		"capability": applying(pod("default", container("securityContext: {capabilities: {add: [KILL, ▸NET_RAW]}}")),
			"the capability NET_RAW"),
		"host's port": applying(pod("default", container("ports: [{containerPort: 80, hostPort: ▸80}]")), "hostPort"),
		"unconfined":  applying(pod("default", "securityContext: {seccompProfile: {type: ▸Unconfined}}"), "seccomp"),
		"own namespace": applying(pod("tools", "volumes: [{name: a, hostPath: ▸{path: /}}]")+namespace(""),
			`the namespace "tools"`),
		"external address": applying(service+"▸externalIPs: [192.0.2.80]}", "DenyServiceExternalIPs"),
	})
}

func TestLetsPassWhatKeepsTheControls(t *testing.T) {
	verifytest.PassRows(t, rows{
		"the defaults":    with("audit: {maxAge: 90}", ""),
		"a login":         with("oidc: {issuer: 'https://login.example', clientID: a}", ""),
		"the same value":  with(apiServer("profiling: false"), ""),
		"another plugin":  with(apiServer("enable-admission-plugins: AlwaysPullImages"), ""),
		"strong ciphers":  with("kubelet: {tlsCipherSuites: [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]}", ""),
		"local metrics":   with("kubeProxy: {metricsBindAddress: '127.0.0.1:9000'}", ""),
		"not hardened":    {Cluster: "butane: []\nkubernetes: {" + apiServer("profiling: true") + "}\n"},
		"baseline":        applying(pod("default", "hostNetwork: false, "+container("ports: [{hostPort: 0}]")), ""),
		"kube-system":     applying(pod("kube-system", "hostNetwork: true"), ""),
		"no external one": applying(service+"externalIPs: []}", ""),
		"exempt": applying(
			namespace("pod-security.kubernetes.io/enforce: privileged")+pod("tools", "hostNetwork: true"), ""),
	})
}
