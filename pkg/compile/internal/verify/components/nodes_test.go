package components_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/diag"
)

const controlPlane = "nodes:\n  - {name: cp1, ip: 192.0.2.11, roles: [control-plane]}\n"

// group gives settings to two workers, of which the second has an older minor and a field of its own.
func group(settings string) string {
	return "groups: {g: {kubernetes: {" + settings + "}}}\n" + controlPlane + `  - {name: w1, groups: [g]}
  - {name: w2, groups: [g], kubernetes: {version: "1.36", kubelet: {eventBurst: 1}}}
`
}

// everyNode gives settings to the only node, so that no kubelet has just the cluster's.
func everyNode(settings string) string {
	return "nodes: [{name: cp1, ip: 192.0.2.11, roles: [control-plane], kubernetes: {" + settings + "}}]\n"
}

func TestErrorsInAGroupsKubelet(t *testing.T) {
	expect(t, diag.Error, [][2]string{
		{group("extraArgs: {kubelet: {▸network-plugin: cni}}"), "kubelet 1.36 has no flag --network-plugin"},
		{group("kubelet: {cpuManagerPolicy: ▸static}"), "needs a reserved CPU"},
		{group("kubelet: {featureGates: {▸NoSuchGate: true}}"), "has no feature gate NoSuchGate"},
		{
			kubelet("imageGCLowThresholdPercent: 70") + group("kubelet: {imageGCHighThresholdPercent: ▸60}"),
			"is not above imageGCLowThresholdPercent 70",
		},
		{
			kubelet("shutdownGracePeriod: 30s, shutdownGracePeriodCriticalPods: ▸10s") +
				group("kubelet: {shutdownGracePeriod: 5s}"),
			"with the settings of w2, the kubelet would exit",
		},
		{kubelet("failSwapOn: ▸never") + group("kubelet: {eventRecordQPS: 1}"), "true or false"},
		{kubelet("eventBurst: ▸many") + everyNode("kubelet: {eventBurst: 1}"), "write a whole number"},
	})
}

func TestWarningsAboutAGroupsKubelet(t *testing.T) {
	expect(t, diag.Warning, [][2]string{
		{group("kubelet: {tlsCertFile: ▸/etc/a.crt}"), "nothing writes /etc/a.crt"},
		{group("kubelet: {▸eventBursts: 1}"), "did you mean eventBurst?"},
	})
}

func TestAGroupsKubeletIsJudgedAsAWhole(t *testing.T) {
	for _, file := range []string{
		kubelet("reservedSystemCPUs: '0'") + group("kubelet: {cpuManagerPolicy: static}"),
		kubelet("cpuManagerPolicy: static") + everyNode("kubelet: {reservedSystemCPUs: '0'}"),
		controlPlane + `  - name: w1
    kubernetes: {version: "1.34", extraArgs: {kubelet: {pod-infra-container-image: a}}}
`,
	} {
		if found := problems(t, file); len(found) > 0 {
			t.Errorf("%s\ndraws %s", file, found)
		}
	}
}

func TestTheSameMistakeIsReportedOnEachLineThatMakesIt(t *testing.T) {
	found := problems(t, controlPlane+`  - {name: w1, kubernetes: {kubelet: {eventBurst: many}}}
  - {name: w2, kubernetes: {kubelet: {eventBurst: many}}}
`)
	if len(found) != 2 || found[0].Line != 3 || found[1].Line != 4 {
		t.Errorf("want problems on lines 3 and 4, got:\n%s", found)
	}
}
