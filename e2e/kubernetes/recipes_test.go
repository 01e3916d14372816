package kubernetes_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

// follow writes a recipe's files, runs its commands, and adds its settings to the cluster file.
func (s *site) follow(t *testing.T, recipe parbake.Recipe) {
	s.WriteFiles(t, recipe.Files)
	s.network.Run(t, "env", "--chdir="+s.Dir, "HOME="+t.TempDir(), "PATH="+cache.Path("bin")+":"+os.Getenv("PATH"),
		"bash", "-euo", "pipefail", "-c", recipe.Commands)
	s.Merge(t, recipe.Settings)
}

// shopChart has what the recipe's flags are for: a CRD, a test hook, and a demand on Kubernetes' version.
var shopChart = map[string]string{
	"shop/Chart.yaml":  "{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: '>= 1.37.0-0'}",
	"shop/values.yaml": "greeting: welcome",
	"shop/crds/sale.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sales.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Sale, plural: sales}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`,
	"shop/templates/shop.yaml": `apiVersion: shop.example/v1
kind: Sale
metadata: {name: winter, namespace: {{ .Release.Namespace }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: test, namespace: {{ .Release.Namespace }}, annotations: {helm.sh/hook: test}}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: shop
      image: docker.io/library/busybox:latest
      imagePullPolicy: IfNotPresent
      command: [sh, -c, 'mkdir -p /www && echo {{ .Values.greeting }} >/www/index.html && exec httpd -f -h /www']
`,
}

func helmFeature() feature {
	return feature{
		name: "helm",
		prepare: func(t *testing.T, s *site) {
			s.WriteFiles(t, shopChart)
			s.follow(t, parbake.ReadRecipe(t, "A Helm chart"))
			s.WriteFile(t, "addons/web.yaml", []byte(web))
		},
		check: func(t *testing.T, s *site) {
			s.await(t, is("sale.shop.example/winter"), "--namespace=shop", "get", "sales", "-o", "name")
			s.await(t, is("configmap/kube-root-ca.crt"), "--namespace=shop", "get", "configmaps", "-o", "name")
			address := s.await(t, has("."), "--namespace=shop", "get", "pod", "shop", "-o", "jsonpath={.status.podIP}")
			s.fetch(t, "b1", address, is("welcome"))
		},
	}
}

var helmPull = regexp.MustCompile(`(?m)^helm pull \S+/cilium --version (\S+) --untar$`)

func TestTheControlPlaneAppliesCiliumsChart(t *testing.T) {
	s := newSite(t, parbake.Profile(t, "single-node"))
	recipe := parbake.ReadRecipe(t, "Another network plugin")
	// The chart comes from Cilium's source at that tag, in place of its registry.
	charts := cache.Path("upstream", "cilium")
	recipe.Commands = helmPull.ReplaceAllString(recipe.Commands, "cp -r "+charts+"/v$1 cilium")
	s.follow(t, recipe)
	rendered := readFile(t, filepath.Join(s.Dir, "addons", "cilium.yaml"))
	if strings.Contains(string(rendered), "kind: Secret\n") {
		t.Error("the rendered chart holds a Secret")
	}
	s.build(t)
	s.administer(t)

	s.powerOn(t, "node1")
	s.machines["node1"].Await(t, patience, addonsDone)
	s.await(t, is("cilium cilium-envoy"),
		"get", "daemonsets", "--all-namespaces", "-o", "jsonpath={.items[*].metadata.name}")
	// Its agent gets as far as it can without its image: onto a node that is not Ready.
	agent := []string{"--namespace=kube-system", "get", "pods", "--selector=k8s-app=cilium", "-o"}
	const waitsFor = "jsonpath={.items[*].status.initContainerStatuses[0].state.waiting.reason}"
	s.await(t, has("Pull"), append(agent, waitsFor)...)
	server := s.kubectl(t, append(agent,
		`jsonpath={.items[0].spec.containers[0].env[?(@.name=="KUBERNETES_SERVICE_HOST")].value}`)...)
	s.await(t, is("ok"), "--server=https://"+server+":6443", "get", "--raw=/readyz")
}
