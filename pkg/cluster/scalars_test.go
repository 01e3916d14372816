package cluster_test

import (
	"maps"
	"reflect"
	"testing"

	"github.com/parbake/parbake/pkg/diag"
)

func TestFieldsHaveTheTypesThatKubernetesGivesThem(t *testing.T) {
	c := parse(t, kubernetes+`kubernetes:
  kubelet: {failSwapOn: off, providerID: "no"}
  kubeProxy: {ipvs: {strictARP: yes}}
`)
	got := []any{c.Kubernetes.Kubelet, c.Kubernetes.KubeProxy["ipvs"]}
	want := []any{map[string]any{"failSwapOn": false, "providerID": "no"}, map[string]any{"strictARP": true}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestFlagsKeepTheirText(t *testing.T) {
	c := parse(t, kubernetes+`kubernetes:
  extraArgs:
    apiServer:
      word: no
      octal: 010
      version: 1.30
      exponent: 1e3
      date: 2026-01-02
      empty: ""
      spaces: " oidc: "
      folded: >
        a,b
`)
	want := map[string]string{
		"word": "no", "octal": "010", "version": "1.30", "exponent": "1e3", "date": "2026-01-02",
		"empty": "", "spaces": " oidc: ", "folded": "a,b",
	}
	if got := c.Kubernetes.ExtraArgs.APIServer; !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRefusesTextThatWouldChangeOnItsWay(t *testing.T) {
	const control = "control character"
	expect(t, diag.Error, map[string]problemCase{
		"field":        {file: kubernetes + `kubernetes: {kubelet: {a: [▸"\x7f"]}}`, want: control},
		"next line":    {file: kubernetes + `kubernetes: {kubeProxy: {a: ▸"a\Nb"}}`, want: control},
		"nested key":   {file: kubernetes + `kubernetes: {kubelet: {a: {▸"\x7f": b}}}`, want: control},
		"bytes":        {file: kubernetes + `kubernetes: {kubelet: {a: ▸!!binary /w==}}`, want: "not UTF-8"},
		"flag":         {file: kubernetes + `kubernetes: {extraArgs: {scheduler: {a: ▸"\uffff"}}}`, want: control},
		"flag's break": {file: kubernetes + `kubernetes: {extraArgs: {kubelet: {a: ▸"b\n"}}}`, want: control},
	})
}
