package mistake

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/butane/config"
	"github.com/coreos/butane/config/common"
	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/internal/rulecase"
)

// Cluster writes the form into a folder, with the overrides laid over its cluster file.
func (f Form) Cluster(t *testing.T, overrides ...string) *parbake.Cluster {
	t.Helper()
	c := parbake.NewCluster(t, f.Files[rulecase.ClusterFile], overrides...)
	for name, text := range f.Files {
		if name != rulecase.ClusterFile {
			c.WriteFile(t, name, []byte(text))
		}
	}
	return c
}

// Nodes builds the form. If parbake refuses site.bu, the nodes get the configs that they would have without the checks.
func (f Form) Nodes(t *testing.T, overrides ...string) []parbake.Node {
	t.Helper()
	c := f.Cluster(t, overrides...)
	validate := exec.Command(parbake.Binary(t), "validate", parbake.File)
	validate.Dir = c.Dir
	if validate.Run() == nil {
		return c.Build(t)
	}
	c.WriteFile(t, rulecase.Snippet, []byte("storage: {}\n"))
	nodes := c.Build(t)
	for i, n := range nodes {
		nodes[i].Ignition = merged(t, n.Ignition, translated(t, f.Files[rulecase.Snippet], n.Shape, c.Dir))
	}
	return nodes
}

// Node returns the one of Nodes that the case is about.
func (f Form) Node(t *testing.T, overrides ...string) parbake.Node {
	t.Helper()
	return f.Among(t, f.Nodes(t, overrides...))
}

// Among finds the node that the case is about.
func (f Form) Among(t *testing.T, nodes []parbake.Node) parbake.Node {
	t.Helper()
	i := slices.IndexFunc(nodes, func(n parbake.Node) bool { return n.Name == f.Case.Node })
	if i < 0 {
		t.Fatalf("the case has no node %s", f.Case.Node)
	}
	return nodes[i]
}

func translated(t *testing.T, snippet string, shape standin.Shape, dir string) types.Config {
	t.Helper()
	header := "variant: flatcar\nversion: 1.1.0\n"
	if shape == standin.FCOS {
		header = "variant: fcos\nversion: 1.5.0\n"
	}
	if !strings.Contains(snippet, "variant:") {
		snippet = header + snippet
	}
	var options common.TranslateBytesOptions
	options.FilesDir = dir
	options.NoResourceAutoCompression = true
	ignition, found, err := config.TranslateBytes([]byte(snippet), options)
	if err != nil {
		t.Fatal(err, found)
	}
	child := parsed(t, ignition)
	giveDefaults(&child.Storage)
	return child
}

// giveDefaults sets what docs/snippets.md says that a snippet's files and links have by default.
func giveDefaults(storage *types.Storage) {
	for i, file := range storage.Files {
		if file.Contents.Source != nil && file.Overwrite == nil {
			storage.Files[i].Overwrite = new(true)
		}
		if file.Contents.Source != nil && file.Contents.Compression == nil {
			storage.Files[i].Contents.Compression = new("")
		}
	}
	for i, link := range storage.Links {
		if link.Overwrite == nil && strings.HasPrefix(link.Path, "/etc/") {
			storage.Links[i].Overwrite = new(true)
		}
	}
}

func merged(t *testing.T, parent []byte, child types.Config) []byte {
	t.Helper()
	ignition, err := json.Marshal(v3_4.Merge(parsed(t, parent), child))
	if err != nil {
		t.Fatal(err)
	}
	return ignition
}

func parsed(t *testing.T, ignition []byte) types.Config {
	t.Helper()
	config, found, err := v3_4.ParseCompatibleVersion(ignition)
	if err != nil {
		t.Fatal(err, found)
	}
	return config
}
