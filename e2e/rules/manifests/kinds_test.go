package manifests_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/suite"
	"github.com/parbake/parbake/internal/part/kubekind"
	"github.com/parbake/parbake/internal/rulecase"
)

func (s *server) minor() int {
	minor, _ := strconv.Atoi(strings.Split(s.release, ".")[1])
	return minor
}

// testDiscovery holds the generated table against what the server says that it serves.
func (s *server) testDiscovery(t *testing.T, runtimeConfig string) {
	listed := map[string]bool{}
	for _, k := range (kubekind.Server{Minor: s.minor(), RuntimeConfig: runtimeConfig}).Kinds() {
		listed[fmt.Sprint(k.APIVersion, " ", k.Name, " ", k.Resource, " ", k.Namespaced)] = true
	}
	for _, k := range s.served(t) {
		line := fmt.Sprint(k.APIVersion, " ", k.Name, " ", k.Resource, " ", k.Namespaced)
		if !listed[line] {
			t.Errorf("only the server has %s", line)
		}
		delete(listed, line)
	}
	for line := range listed {
		t.Errorf("only the table has %s", line)
	}
}

// A servedKind is one entry of the server's discovery.
type servedKind struct {
	kubekind.Kind
	takesApply bool
}

func (s *server) served(t *testing.T) (kinds []servedKind) {
	t.Helper()
	for apiVersion := range strings.FieldsSeq(s.admin.must(t, "api-versions")) {
		path := "/apis/" + apiVersion
		if apiVersion == "v1" {
			path = "/api/v1"
		}
		var list struct {
			Resources []struct {
				Kind, Name string
				Namespaced bool
				Verbs      []string
			}
		}
		if err := json.Unmarshal([]byte(s.admin.must(t, "get", "--raw="+path)), &list); err != nil {
			t.Fatal(err)
		}
		for _, r := range list.Resources {
			if isSubresource := strings.Contains(r.Name, "/"); !isSubresource {
				kind := kubekind.Kind{APIVersion: apiVersion, Name: r.Kind, Resource: r.Name, Namespaced: r.Namespaced}
				kinds = append(kinds, servedKind{kind, slices.Contains(r.Verbs, "patch")})
			}
		}
	}
	return kinds
}

// partlyChecked are the kinds of which parbake lets some wrong names pass, at least where they have no spec.
var partlyChecked = []string{"APIService", "ClusterTrustBundle", "CustomResourceDefinition", "Event", "IPAddress"}

// testNames gives awkward names to every kind. parbake must refuse the same ones as the server.
func (s *server) testNames(t *testing.T) {
	kinds := s.served(t)
	t.Parallel() // only now, since the other tests add custom kinds
	names := []string{"a.b", "A_b:c"}
	if suite.Full {
		names = append(names, "1a", strings.Repeat("a", 53), strings.Repeat("a", 64))
	}
	type named struct{ kind, name string }
	var objects []named
	var manifest strings.Builder
	for _, k := range kinds {
		if !k.takesApply {
			continue
		}
		for _, name := range names {
			objects = append(objects, named{k.Name, name})
			fmt.Fprintf(&manifest, `{"apiVersion": %q, "kind": %q, "metadata": {"name": %q}}`+"\n",
				k.APIVersion, k.Name, name)
		}
	}

	_, said := s.admin.apply(rulecase.Files{"app.json": manifest.String()}.Write(t), "--dry-run=server")
	problems, _ := validate(s.clusterWith(t, manifest.String()))
	for i, o := range objects {
		complaint := regexp.MustCompile(
			`\b` + o.kind + `\S* "` + o.name + `" is invalid: .*(metadata\.name|spec\.template\.labels): Invalid`)
		byServer := said != nil && complaint.MatchString(said.Error())
		byParbake := regexp.MustCompile(fmt.Sprintf(`(?m)^app\.json:%d:\d+: error`, i+1)).MatchString(problems)
		if byServer != byParbake && (byParbake || !slices.Contains(partlyChecked, o.kind)) {
			t.Errorf("the %s %q is refused by the server: %t, by parbake: %t", o.kind, o.name, byServer, byParbake)
		}
	}
}

// clusterWith returns a cluster of the server's release that has one manifest, app.json.
func (s *server) clusterWith(t *testing.T, manifest string) *parbake.Cluster {
	t.Helper()
	base := rulecase.Files{}.Completed()[rulecase.ClusterFile]
	c := parbake.NewCluster(t, base, "kubernetes: {manifests: [app.json], version: "+s.release+"}")
	c.WriteFile(t, "app.json", []byte(manifest))
	c.Program = parbake.Binary(t)
	return c
}

func validate(c *parbake.Cluster) (string, error) {
	cmd := exec.Command(c.Program, "validate", parbake.File)
	cmd.Dir = c.Dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}
