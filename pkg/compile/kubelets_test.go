package compile_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

const (
	kubeletConfigFile = "/etc/kubernetes/kubelet-config.yaml"
	kubeletDropIn     = "/etc/kubernetes/kubelet.conf.d/10-parbake.conf"
	kubeletUnit       = "/etc/systemd/system/kubelet.service"
)

// batchCluster has a node and a pool in the group batch. First is the role of the first node.
func batchCluster(top, first, batch string) rulecase.Files {
	return rulecase.Files{rulecase.ClusterFile: fmt.Sprintf(`%s
groups:
  batch: {kubernetes: {%s}}
nodes:
  - {name: first, ip: 192.0.2.11, roles: [%s]}
  - {name: other, ip: 192.0.2.21}
  - {name: b1, ip: 192.0.2.22, groups: [batch]}
pools:
  - {name: spot, groups: [batch]}
`, top, batch, first)}
}

// textAt returns a file or unit of a config, or nothing.
func textAt(t *testing.T, config *compile.Config, path string) string {
	t.Helper()
	if found := decode(t, config).Find(path); len(found) > 0 {
		return found[0].Contents
	}
	return ""
}

func TestAGroupsKubeletSettingsChangeOnlyItsNodes(t *testing.T) {
	const settings = `kubelet: {eventBurst: 7}, extraArgs: {kubelet: {v: "2"}}`
	for name, mode := range map[string]struct{ top, first, file string }{
		"kubeadm":  {"", "control-plane", kubeletConfigFile},
		"hardened": {"kubernetes: {hardening: cis}", "control-plane", kubeletConfigFile},
		"prepared": {"kubernetes: {bootstrap: none}", "control-plane", kubeletDropIn},
		"docker":   {"flannel: {mode: docker, runAs: static-pod}", "etcd, worker", kubeletConfigFile},
	} {
		t.Run(name, func(t *testing.T) {
			before := compileEach(t, batchCluster(mode.top, mode.first, ""))
			after := compileEach(t, batchCluster(mode.top, mode.first, settings))
			for _, node := range []string{"first", "other"} {
				if !bytes.Equal(before[node].Ignition, after[node].Ignition) {
					t.Errorf("the config of %s has changed", node)
				}
			}
			for _, node := range []string{"b1", "spot"} {
				config, unit := textAt(t, after[node], mode.file), textAt(t, after[node], kubeletUnit)
				if !strings.Contains(config, "eventBurst: 7") || !strings.Contains(unit, "--v=2") {
					t.Errorf("%s lacks its settings:\n%s\n%s", node, config, unit)
				}
			}
		})
	}
}

func TestKubeadmGetsTheClustersKubeletFromAControlPlaneInAGroup(t *testing.T) {
	config := compileEach(t, rulecase.Files{rulecase.ClusterFile: `kubernetes: {maxPods: 90}
nodes: [{name: cp1, ip: 192.0.2.11, roles: [control-plane], kubernetes: {maxPods: 20}}]
`})["cp1"]
	own, shared := textAt(t, config, kubeletConfigFile), textAt(t, config, "/etc/kubernetes/kubeadm-config.yaml")
	if !strings.Contains(own, "maxPods: 20") || !strings.Contains(shared, "maxPods: 90") {
		t.Errorf("the kubelet has\n%s\nand kubeadm has\n%s", own, shared)
	}
}

func TestAGroupsFieldsLieOverTheClustersFeatureGates(t *testing.T) {
	const gates = "kubernetes: {featureGates: {MemoryQoS: true, KubeletInUserNamespace: true}}"
	configs := compileEach(t, batchCluster(gates, "control-plane", "kubelet: {featureGates: {MemoryQoS: false}}"))
	for node, want := range map[string]string{"b1": "MemoryQoS: false", "other": "MemoryQoS: true"} {
		config := textAt(t, configs[node], kubeletConfigFile)
		if !strings.Contains(config, want) || !strings.Contains(config, "KubeletInUserNamespace: true") {
			t.Errorf("%s lacks %s or the other gate:\n%s", node, want, config)
		}
	}
}

func TestSwapAndPortsFollowTheNodesKubelet(t *testing.T) {
	configs := compileEach(t, batchCluster("", "control-plane", "kubelet: {failSwapOn: false, port: 10350}"))
	for node, isBatch := range map[string]bool{"b1": true, "other": false} {
		if _, masksSwap := configs[node].Explain("/etc/systemd/system/swap.target"); masksSwap == isBatch {
			t.Errorf("%s masks swap: %t", node, masksSwap)
		}
		if r, _ := recordOf(t, configs[node]); strings.Contains(fmt.Sprint(r.Ports), "10350") != isBatch {
			t.Errorf("%s has the ports %v", node, r.Ports)
		}
	}
}

func TestStaticPodsAreFoundWhereTheNodesKubeletLooks(t *testing.T) {
	files := batchCluster("", "control-plane", "kubelet: {staticPodPath: /etc/batch-pods}")
	files[rulecase.Snippet] = inlineFile("/etc/batch-pods/a.yaml", podOf("registry.example/batch:1"))
	if images := usersImages(suppliesOf(t, files)[cluster.AMD64]); images != "batch:1" {
		t.Errorf("the user's images are %q", images)
	}
}

func TestProxyModeNoneLeavesNothingOfKubeProxy(t *testing.T) {
	const ownPlugin = "flannel: {mode: none}\nsilence: [no-service-proxy]\n"
	for mode, want := range map[string]bool{"ipvs": true, "none": false} {
		files := rulecase.Files{rulecase.ClusterFile: ownPlugin + "kubernetes: {proxyMode: " + mode + "}\n"}
		configs := compileEach(t, files)
		cp := configs["cp1"]
		worker, _ := recordOf(t, configs["w1"])
		supplies, _ := compile.SuppliesOf(loadFiles(t, files))
		for sign, text := range map[string]string{
			"\tapply_kube_proxy":     textAt(t, cp, "/opt/bin/parbake-addons"),
			"KubeProxyConfiguration": textAt(t, cp, "/etc/kubernetes/kubeadm-config.yaml"),
			"kube-proxy:":            textAt(t, cp, "/etc/kubernetes/addons/kube-proxy.image"),
			"ip_vs":                  textAt(t, configs["w1"], "/etc/modules-load.d/parbake.conf"),
			"10256":                  fmt.Sprint(worker.Ports),
			"/kube-proxy":            fmt.Sprint(supplies),
		} {
			if strings.Contains(text, sign) != want {
				t.Errorf("with proxyMode %s, %q is there: %t", mode, sign, !want)
			}
		}
	}
}
