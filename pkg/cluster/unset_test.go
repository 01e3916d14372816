package cluster_test

import (
	"maps"
	"testing"

	"github.com/parbake/parbake/pkg/diag"
)

func TestWarnsOfAKeyWithNoValue(t *testing.T) {
	expect(t, diag.Warning, map[string]problemCase{
		"label": {
			file: kubernetes + "labels:\n  ▸node-role.kubernetes.io/db:\n",
			want: `write "" for a label with an empty value`,
		},
		"label of a node": {
			file: kubernetes + "- {name: w, labels: {▸db: null}}\nlabels: {web: a}",
			want: "the label is not set",
		},
		"label of a group, once for all its nodes": {
			file: kubernetes + "- {name: a, groups: g}\n- {name: b, groups: g}\ngroups: {g: {labels: {▸db}}}",
			want: "the label is not set",
		},
		"label that is repeated with no value": {
			file: kubernetes + "- {name: w, labels: {db: }}\nlabels: {▸db: }",
			want: "the label is not set",
		},
		"host":     {file: kubernetes + "host: {hosts: {▸db.example: }}", want: "stays out of /etc/hosts"},
		"sysctl":   {file: kubernetes + "host: {sysctls: {▸vm.swappiness: }}", want: "the parameter is not set"},
		"flag":     {file: kubernetes + "kubernetes: {extraArgs: {apiServer: {▸profiling}}}", want: "is not passed"},
		"field":    {file: kubernetes + "kubernetes: {kubelet: {▸cgroupDriver: null}}", want: "changes nothing"},
		"registry": {file: kubernetes + "artifacts: {registries: {▸docker.io: }}", want: "give it a mirror"},
	})
}

func TestAKeyWithNoValueRemovesAnInheritedOne(t *testing.T) {
	c := parse(t, kubernetes+`- {name: own, labels: {zone: }}
- {name: both, groups: [gpu, plain]}
- {name: one, groups: [plain]}
- {name: merged, labels: {<<: {disk: ssd, db: ""}, disk: }}
labels: {zone: a}
host: {sysctls: {vm.swappiness: null}}
groups:
  gpu: {labels: {gpu: a}}
  plain: {labels: {gpu: null}}
`)
	for name, want := range map[string]map[string]string{
		"own":    {},
		"both":   {"zone": "a"},
		"one":    {"zone": "a"},
		"merged": {"zone": "a", "db": ""},
	} {
		if got := c.Node(name).Labels; !maps.Equal(got, want) {
			t.Errorf("%s has the labels %v, want %v", name, got, want)
		}
	}
}
