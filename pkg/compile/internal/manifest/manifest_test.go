package manifest_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesMalformedManifests(t *testing.T) {
	withManifest := "butane: []\nkubernetes: {manifests: site.bu}\n"
	const good = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n"
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"syntax": {
			Cluster: withManifest,
			Snippet: good + "a: b\n▸  c: d\n",
			Want:    "not valid YAML",
		},
		"no kind": {
			Cluster: withManifest,
			Snippet: good + "▸replicas: 3\n",
			Want:    "give it an apiVersion and a kind",
		},
		"no name": {
			Cluster: withManifest,
			Snippet: good + "apiVersion: v1\nkind: List\nitems:\n" +
				"- {apiVersion: v1, kind: Pod, metadata: ▸{generateName: a}}",
			Want: "no metadata.name",
		},
		"removed API": {
			Cluster: withManifest,
			Snippet: good + "kind: DaemonSet\napiVersion: ▸extensions/v1beta1\n",
			Want:    "move this DaemonSet to apps/v1",
		},
		"empty": {
			Cluster: withManifest,
			Snippet: "▸# nothing\n",
			Want:    "holds no Kubernetes object",
		},
	})
}
