package main

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/part/schema"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/profiles"
)

type previewed struct {
	compiled *compile.Config
	decoded  inspect.Config
}

func previewAll(t *testing.T, c *cluster.Cluster) map[string]previewed {
	t.Helper()
	compiler, problems := compile.New(c, nil)
	if compiler == nil {
		t.Fatal(problems)
	}
	nodes := map[string]previewed{}
	var decoder inspect.Decoder
	for _, n := range c.Nodes {
		compiled, problems := compiler.Compile(n)
		if compiled == nil {
			t.Fatal(problems)
		}
		decoded, err := decoder.Decode(compiled.Ignition)
		if err != nil {
			t.Fatal(err)
		}
		nodes[n.Name] = previewed{compiled, decoded}
	}
	return nodes
}

// isKey reports whether the schema has a key, at the top of the file or on a node.
func isKey(t *testing.T, key string) bool {
	type object struct {
		Properties map[string]struct {
			AllOf []struct {
				Ref string `json:"$ref"`
			}
		}
	}
	var root struct {
		object
		Definitions map[string]object
	}
	if err := json.Unmarshal(schema.JSON, &root); err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc([]object{root.object, root.Definitions["Node"]}, func(at object) bool {
		for step := range strings.SplitSeq(key, ".") {
			property, ok := at.Properties[step]
			if !ok || property.AllOf == nil {
				return ok
			}
			at = root.Definitions[filepath.Base(property.AllOf[0].Ref)]
		}
		return true
	})
}

func TestEveryOutputHasAnExplanation(t *testing.T) {
	files, _ := fs.Glob(profiles.Files, "*")
	keys := map[string]bool{}
	for _, profile := range files {
		c, problems := cluster.Load("../../profiles/" + profile)
		if c == nil {
			t.Fatal(problems)
		}
		for name, node := range previewAll(t, c) {
			for _, entry := range node.decoded {
				e, ok := node.compiled.Explain(entry.Name)
				if entry.Kind != inspect.Ignition && (!ok || !strings.HasSuffix(e.Why, ".")) {
					t.Errorf("%s, %s: %s has no sentence that explains it: %q", profile, name, entry.Name, e.Why)
				}
				for _, key := range e.Settings {
					keys[key] = true
				}
			}
		}
	}
	if len(keys) == 0 {
		t.Fatal("no setting was named")
	}
	// A misspelt key would be reported as a default for ever.
	for key := range keys {
		if !isKey(t, key) {
			t.Errorf("an explanation names %s, which is not a key of the cluster file", key)
		}
	}
}

// TestExplanationsNameEverySetting changes one setting at a time. Each file whose
// contents change with it must name it, or else explain would send a user the wrong way.
func TestExplanationsNameEverySetting(t *testing.T) {
	data, err := os.ReadFile("testdata/explain.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var suites []struct {
		Cluster string
		Changes map[string]any
	}
	if err := yaml.Unmarshal(data, &suites); err != nil {
		t.Fatal(err)
	}
	for _, suite := range suites {
		before := previewAll(t, withSetting(t, suite.Cluster, "version", 1))
		for _, key := range slices.Sorted(maps.Keys(suite.Changes)) {
			changed := false
			silent := map[string]bool{}
			for name, node := range previewAll(t, withSetting(t, suite.Cluster, key, suite.Changes[key])) {
				for _, pair := range inspect.Compare(before[name].decoded, node.decoded) {
					changed = true
					e, _ := node.compiled.Explain(pair.New.Name)
					// Every setting shapes the digest in the node's record, and its explanation says so.
					if pair.Old.Name == pair.New.Name && pair.New.Name != record.Path && !names(e, key) {
						silent[pair.New.Name] = true
					}
				}
			}
			if !changed {
				t.Errorf("%s changes nothing", key)
			}
			for _, name := range slices.Sorted(maps.Keys(silent)) {
				t.Errorf("%s shapes %s, whose explanation does not name it", key, name)
			}
		}
	}
}

// names reports whether an explanation names a key, a section that holds it, or a key within it.
func names(e compile.Explanation, key string) bool {
	key = strings.TrimPrefix(key, "node.")
	return slices.ContainsFunc(e.Settings, func(named string) bool {
		return strings.HasPrefix(key+".", named+".") || strings.HasPrefix(named, key+".")
	})
}

// withSetting loads a cluster file with one key set. A key that starts with "node." is set on the last node.
func withSetting(t *testing.T, text, key string, value any) *cluster.Cluster {
	t.Helper()
	var doc map[string]any
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	at, steps := doc, strings.Split(key, ".")
	if nodes := doc["nodes"].([]any); steps[0] == "node" {
		at, steps = nodes[len(nodes)-1].(map[string]any), steps[1:]
	}
	for _, step := range steps[:len(steps)-1] {
		if at[step] == nil {
			at[step] = map[string]any{}
		}
		at = at[step].(map[string]any)
	}
	at[steps[len(steps)-1]] = value
	data, err := yaml.Marshal(doc)
	if err != nil {
		t.Fatal(err)
	}
	c, problems := cluster.Parse(filepath.Join(t.TempDir(), "cluster.yaml"), data)
	if c == nil {
		t.Fatalf("with %s: %s", key, problems)
	}
	return c
}
