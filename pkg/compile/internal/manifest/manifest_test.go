package manifest_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

type rows = map[string]verifytest.Row

// row has one manifest, and further keys of kubernetes.
func row(manifest, want string, settings ...string) verifytest.Row {
	keys := strings.Join(append(settings, "manifests: site.bu"), ", ")
	return verifytest.Row{Cluster: "butane: []\nkubernetes: {" + keys + "}\n", Snippet: manifest, Want: want}
}

func object(apiVersion, kind, metadata string, rest ...string) string {
	return "---\napiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {" + metadata + "}\n" +
		strings.Join(rest, "\n") + "\n"
}

func configMap(metadata string, rest ...string) string {
	return object("v1", "ConfigMap", metadata, rest...)
}

func apiServer(flag string) string { return "extraArgs: {apiServer: {" + flag + "}}" }

var backupCRD = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: backups.site.example",
	"spec:",
	"  {group: site.example, scope: Namespaced, names: {plural: backups, kind: Backup},",
	"   versions: [{name: v1, served: true}, {name: v1beta1, served: false}]}")

func TestRefusesAPIsThatAreNotServed(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, rows{
		"moved to another group": row(object("▸extensions/v1beta1", "Ingress", "name: a"), "to networking.k8s.io/v1"),
		"the newer of two": row(object("▸autoscaling/v2beta2", "HorizontalPodAutoscaler", "name: a"),
			"autoscaling/v2 "),
		"no replacement": row(object("▸policy/v1beta1", "PodSecurityPolicy", "name: a"), "remove the object"),
		"removed in this minor": row(object("▸storage.k8s.io/v1beta1", "VolumeAttributesClass", "name: a"),
			"since 1.37", apiServer("runtime-config: api/all=true")),
		"turned off": row(object("▸autoscaling/v1", "HorizontalPodAutoscaler", "name: a"),
			"manifest-api-off", apiServer("runtime-config: autoscaling/v1=false")),
		"no group":     row(object("▸v1", "Deployment", "name: a"), "write apps/v1"),
		"core by name": row(object("▸core/v1", "Service", "name: a"), "write v1"),
		"in a list": row(
			`{"apiVersion": "v1", "kind": "List", "items": [`+
				`{"apiVersion": ▸"batch/v1beta1", "kind": "CronJob", "metadata": {"name": "a"}}]}`, "batch/v1 "),
	})
}

func TestRefusesMalformedObjects(t *testing.T) {
	const cronJob = "spec: {jobTemplate: {spec: {template: {spec: {initContainers: [{args: [sleep, ▸5]}]}}}}}"
	verifytest.ExpectRows(t, diag.Error, rows{
		"list in a list": row("{apiVersion: v1, kind: List, items: [▸{apiVersion: v1, kind: List, items: []}]}",
			"inside another"),
		"empty list":         row("▸{apiVersion: v1, kind: List, items: []}", "manifest-empty"),
		"bare kustomization": row("▸resources: [a.yaml]", "kubectl kustomize"),
		"misspelt name":      row(configMap("▸Name: a"), `did you mean "name"?`),
		"name is a number":   row(configMap("name: ▸2026"), "manifest-not-string"),
		"slash in a role":    row(object("rbac.authorization.k8s.io/v1", "Role", "name: ▸a/b"), "without /"),
		"custom object":      row(backupCRD+object("site.example/v1", "Backup", "name: ▸Nightly"), "manifest-name"),
		"APIService": row(object("apiregistration.k8s.io/v1", "APIService", "name: ▸metrics",
			"spec: {group: metrics.k8s.io, version: v1beta1}"), "write v1beta1.metrics.k8s.io"),
		"labels as a list":   row(configMap("name: a, labels: ▸[app=web]"), "key: value"),
		"long label":         row(configMap("name: a, labels: {a: ▸"+strings.Repeat("x", 64)+"}"), "at most 63"),
		"prefix in capitals": row(configMap("name: a, labels: {▸Site.example/a: b}"), "before the slash"),
		"annotation":         row(configMap("name: a, annotations: {a: ▸off}"), "a boolean"),
		"argument":           row(object("batch/v1", "CronJob", "name: a", cronJob), "a number"),
		"Service's selector": row(object("v1", "Service", "name: a", "spec: {selector: {version: ▸1.10}}"),
			"a number"),
		"malformed label of a template": row(object("apps/v1", "DaemonSet", "name: a",
			`spec: {selector: {matchLabels: {a: "1"}}, template: {metadata: {labels: {a: ▸1}}}}`), "a number"),
		"binaryData": row(configMap("name: a", "binaryData: {a: ▸aGk}"), "move it to data"),
		"too much data": row(configMap("name: ▸a", "data: {a: "+strings.Repeat("x", 1<<20)+", b: x}"),
			"holds 1048577 bytes"),
	})
}

func TestWarns(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"version not served": row(backupCRD+object("▸site.example/v1beta1", "Backup", "name: a"), "serves only v1"),
		"misspelt custom kind": row(backupCRD+object("▸site.example/v1", "Backups", "name: a"),
			`did you mean "Backup"?`),
		"misspelt group": row(object("▸rbac.authorisation.k8s.io/v1", "Role", "name: a"),
			`did you mean "rbac.authorization.k8s.io/v1"?`),
		"a built-in kind's namesake": row(object("▸serving.site.example/v1", "Service", "name: a"),
			"add its CustomResourceDefinition"),
		"one namespace, two objects": row(
			configMap("name: a, namespace: ▸shop")+configMap("name: b, namespace: shop"), "which 2 objects use"),
		"custom object's namespace": row(backupCRD+object("site.example/v1", "Backup", "name: a, namespace: ▸shop"),
			"manifest-namespace-missing"),
		"twice, with the default namespace": row(
			configMap("name: a", "data: {a: b}")+configMap("name: ▸a, namespace: default"), "site.bu:2"),
		"after the end of a document": row(configMap("name: a")+"...\n▸kind: Secret\n", "manifest-no-separator"),
		"key twice in JSON": row(
			`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", ▸"name": "b"}}`,
			"manifest-duplicate-key"),
		"second address": row(object("v1", "Service", "name: a", `spec: {clusterIPs: [10.233.0.9, ▸"fd00::9"]}`),
			"network.servicesV6"),
		"amends CoreDNS": row(object("apps/v1", "Deployment", "name: coredns, namespace: kube-system",
			"spec: {selector: {matchLabels: {k8s-app: ▸kube-dns}}, template: {spec: {}}}"), "manifest-selector"),
		"an emulated minor": row(object("▸storage.k8s.io/v1beta1", "VolumeAttributesClass", "name: a"),
			"manifest-api-removed", apiServer(`emulated-version: "1.36"`)),
	})
}

func TestPassesLookAlikes(t *testing.T) {
	namespace := object("v1", "Namespace", "name: shop")
	verifytest.PassRows(t, rows{
		"colons in a role": row(object("rbac.authorization.k8s.io/v1", "ClusterRole", `name: "system:Site_a"`), ""),
		"beta, turned on": row(object("resource.k8s.io/v1beta2", "DeviceClass", "name: a"), "",
			apiServer("runtime-config: api/beta=true")),
		"aggregated API": row(object("apiregistration.k8s.io/v1", "APIService", "name: v3.site.example",
			"spec: {group: site.example, version: v3}")+object("site.example/v3", "Policy", "name: Any_Name"), ""),
		"a custom Secret": row(strings.ReplaceAll(backupCRD, "Backup", "Secret")+
			object("site.example/v1", "Secret", "name: a", "data: {a: 1}"), ""),
		"namespace of a cluster-wide object": row(object("v1", "PersistentVolume", "name: a, namespace: No_Such"), ""),
		"namespaces of Kubernetes": row(
			configMap("name: a, namespace: kube-public")+configMap("name: a, namespace: kube-node-lease"), ""),
		"twice alike":   row(namespace+namespace, ""),
		"twice, adding": row(namespace+object("v1", "Namespace", "name: shop, labels: {a: b}"), ""),
		"null and empty": row(
			configMap(`name: a, labels: {a: , b: ""}, annotations: , uid: "", ownerReferences: []`), ""),
		"annotation's prefix": row(configMap("name: a, annotations: {Site.example/a: any text}"), ""),
		"folded base64":       row(object("v1", "Secret", "name: a", "data:\n  .a: |\n    aGVs\n    bG8="), ""),
		"headless":            row(object("v1", "Service", "name: a", "spec: {clusterIP: None}"), ""),
		"own ServiceCIDR": row(object("v1", "Service", "name: a", "spec: {clusterIP: 10.96.0.9}")+
			object("networking.k8s.io/v1", "ServiceCIDR", "name: a", "spec: {cidrs: [10.96.0.0/24]}"), ""),
		"wider range of ports": row(object("v1", "Service", "name: a", "spec: {ports: [{nodePort: 20080}]}"), "",
			"nodePortRange: 20000-32767"),
		"only some fields": row(object("apps/v1", "Deployment", "name: a",
			"spec: {selector: {matchLabels: {a: b}}}"), ""),
		"deep nesting": row(backupCRD+object("site.example/v1", "Backup", "name: a",
			"spec: "+strings.Repeat("{a: ", 500)+strings.Repeat("}", 500)), ""),
	})
}
