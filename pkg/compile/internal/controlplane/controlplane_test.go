package controlplane_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

// A canary may be the first node whose API server needs the binding, or the one that is re-imaged to revoke a token.
func TestACanaryHasTheAddonsOfItsBuild(t *testing.T) {
	const (
		canary = "- {name: a, roles: [control-plane], ip: 192.0.2.1, kubernetes: {version: 1.37.1}}\n"
		other  = "- {name: b, roles: [control-plane], ip: 192.0.2.2}\n"
		head   = `os: flatcar
kubernetes: {version: 1.36.1}
etcd: {external: {endpoints: 'http://etcd:2379'}}
nodes:
`
	)
	files := func(text string) map[string]string {
		p := plantest.New(t, text)
		controlplane.Add(p)
		contents := map[string]string{}
		for _, item := range p.Items {
			contents[item.Path] = item.Contents
		}
		return contents
	}
	ofCanary, ofOther := files(head+canary+other), files(head+other+canary)
	if ofCanary["/etc/kubernetes/addons/kubelet-client.yaml"] == "" {
		t.Error("the canary does not bind the API server's client")
	}
	const env = "/etc/parbake/addons.env"
	want := strings.Replace(ofOther[env], `CANARY=""`, `CANARY="yes"`, 1)
	if ofCanary[env] != want || want == ofOther[env] {
		t.Errorf("the canary has:\n%s\nand the other:\n%s", ofCanary[env], ofOther[env])
	}
}
