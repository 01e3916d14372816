package cluster_test

import (
	"fmt"
	"testing"

	"github.com/parbake/parbake/pkg/diag"
)

const clusterKubelet = `kubernetes:
  maxPods: 90
  extraArgs: {apiServer: {event-ttl: 30m}, kubelet: {v: "1"}}
  kubelet: {eventBurst: 1, evictionHard: {a: 1, b: 1}}
`

// worker returns a valid file but for the kubernetes of its worker.
func worker(settings string) string {
	return kubernetes + "- {name: w, kubernetes: {" + settings + "}}\n"
}

// twoInAGroup is worker for a group, whose mistake must draw one message.
func twoInAGroup(settings string) string {
	return kubernetes + "- {name: a, groups: g}\n- {name: b, groups: g, kubernetes: {kubelet: {eventBurst: 1}}}\n" +
		"groups: {g: {kubernetes: {" + settings + "}}}\n"
}

func TestAKubeletsSettingsMergeByKey(t *testing.T) {
	c := parse(t, kubernetes+`- {name: grouped, groups: [one, two]}
- {name: own, groups: one, kubernetes: {maxPods: 5, extraArgs: {kubelet: {v: null, port: " 1"}}}}
- {name: less, kubernetes: {kubelet: {eventBurst: null, evictionHard: {a: null}}}}
- {name: emptied, kubernetes: {kubelet: {evictionHard: {a: null, b: null}}}}
- {name: nothing, kubernetes: {maxPods: null, kubelet: null, extraArgs: null}}
- {name: blank, kubernetes: }
pools: [{name: pool, groups: two}]
groups:
  one: {kubernetes: {maxPods: 10, kubelet: {eventBurst: 2, evictionHard: {a: 2}}}}
  two: {kubernetes: {kubelet: {evictionHard: {a: 3, c: 3}}, extraArgs: {kubelet: {v: "3"}}}}
`+clusterKubelet)
	for name, want := range map[string]string{
		"cp1":     "{90 map[eventBurst:1 evictionHard:map[a:1 b:1]] map[v:1]}",
		"grouped": "{10 map[eventBurst:2 evictionHard:map[a:3 b:1 c:3]] map[v:3]}",
		"own":     "{5 map[eventBurst:2 evictionHard:map[a:2 b:1]] map[port: 1]}",
		"less":    "{90 map[evictionHard:map[b:1]] map[v:1]}",
		"emptied": "{90 map[eventBurst:1] map[v:1]}",
		"nothing": "{110 map[] map[]}",
		"blank":   "{90 map[eventBurst:1 evictionHard:map[a:1 b:1]] map[v:1]}",
		"pool":    "{90 map[eventBurst:1 evictionHard:map[a:3 b:1 c:3]] map[v:3]}",
	} {
		if got := fmt.Sprint(c.Node(name).Kubelet()); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}

func TestNodesWithTheSameKubeletCompareEqual(t *testing.T) {
	c := parse(t, kubernetes+`- {name: plain}
- {name: a, groups: g}
- {name: b, groups: g, labels: {rack: b}}
groups: {g: {kubernetes: {kubelet: {eventBurst: 2}, extraArgs: {kubelet: {v: "2"}}}}}
`+clusterKubelet)
	plain, a, b := c.Node("plain").Kubernetes, c.Node("a").Kubernetes, c.Node("b").Kubernetes
	if plain != c.Kubernetes.NodeKubernetes || a != b || a == plain {
		t.Errorf("the cluster has %v, plain %v, a %v and b %v", c.Kubernetes.NodeKubernetes, plain, a, b)
	}
}

func TestRefusesANodesKubeletSettings(t *testing.T) {
	const clusterWide = " is the same for the whole cluster; move it to the top of the file"
	expect(t, diag.Error, map[string]problemCase{
		"no pods":       {twoInAGroup("maxPods: ▸0"), "use 1 to 65535"},
		"not a number":  {worker("maxPods: ▸many"), "not a whole number"},
		"hyphens":       {twoInAGroup("extraArgs: {kubelet: {▸--v: 2}}"), "no leading hyphens"},
		"derived flag":  {worker("extraArgs: {kubelet: {▸max-pods: 2}}"), "follows from kubernetes.maxPods"},
		"derived field": {twoInAGroup("kubelet: {▸maxPods: 2}"), "follows from kubernetes.maxPods"},
		"not a map":     {twoInAGroup("extraArgs: {kubelet: ▸[--v=2]}"), "expected a map"},
		"infinite":      {worker("kubelet: ▸{eventBurst: .inf}"), "no such number"},
		"another program": {
			twoInAGroup("extraArgs: {▸apiServer: {v: 2}}"), "kubernetes.extraArgs.apiServer" + clusterWide,
		},
		"the cluster's key": {worker("▸proxyMode: ipvs"), "kubernetes.proxyMode" + clusterWide},
		"feature gates":     {worker("▸featureGates: {A: true}"), "or set kubernetes.kubelet.featureGates here"},
		"misspelt":          {worker("▸maxpods: 2"), `did you mean "maxPods"?`},
	})
}

func TestEachNodesPodsMustFitItsSubnet(t *testing.T) {
	expect(t, diag.Error, map[string]problemCase{
		"a group's": {twoInAGroup("maxPods: ▸254"), "addresses for 253 pods, and kubernetes.maxPods is 254"},
		"the default, on one node": {
			worker("maxPods: 60") + "network: {nodePrefix: ▸26}",
			"addresses for 61 pods, and kubernetes.maxPods is 110",
		},
	})
	parse(t, head+`network: {nodePrefix: 26}
nodes: [{name: cp1, roles: control-plane, ip: 192.0.2.11, kubernetes: {maxPods: 61}}]`)
}

func TestWarnsOfKubeletSettingsThatChangeNothing(t *testing.T) {
	expect(t, diag.Warning, map[string]problemCase{
		"flag":         {twoInAGroup("extraArgs: {kubelet: {▸v: }}"), "the flag is not passed"},
		"nested field": {worker("kubelet: {evictionHard: {▸c: null}}") + clusterKubelet, "it changes nothing"},
		"only etcd": {
			kubernetes + "- {name: e1, roles: etcd, ip: 192.0.2.12, kubernetes: {maxPods: ▸5}}", "runs only etcd",
		},
		"Docker without a kubelet": {
			docker + "- {name: w, kubernetes: {kubelet: ▸{eventBurst: 1}}}", "when no node runs a kubelet",
		},
		"Docker's maxPods": {docker + "- {name: w, kubernetes: {maxPods: ▸5}}", "when flannel.mode is docker"},
	})
	parse(t, kubernetes+"- {name: e1, roles: etcd, ip: 192.0.2.12, groups: g}\ngroups: {g: {kubernetes: {maxPods: 5}}}")
}
