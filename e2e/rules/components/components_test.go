package components_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

func TestRulesOfComponents(t *testing.T) {
	mistake.Each(t, "components", judges(t))
}

func judges(t *testing.T) map[string]mistake.Judge {
	return map[string]mistake.Judge{
		"kubelet":                 newWorker(t).runKubelet,
		"kubeadm":                 runKubeadm,
		"etcd":                    runEtcd,
		"kube-proxy":              validateWithKubeProxy,
		"kube-apiserver":          staticPod("kube-apiserver"),
		"kube-controller-manager": staticPod("kube-controller-manager"),
		"kube-scheduler":          staticPod("kube-scheduler"),
	}
}
