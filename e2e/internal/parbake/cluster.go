package parbake

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

//go:embed concessions.bu
var concessions string

// File is the name of the cluster file in a Cluster's folder.
const File = "cluster.yaml"

// A Cluster is a cluster file in a temporary folder.
type Cluster struct {
	Dir string
	// Env is added to parbake's environment.
	Env []string
	// Program is the parbake that Run starts. It is Binary unless set.
	Program string

	document map[string]any
}

// Profile returns the text of profiles/NAME.yaml.
func Profile(tb testing.TB, name string) string {
	tb.Helper()
	return string(readFile(tb, Checkout("profiles", name+".yaml")))
}

// NewCluster writes a cluster file from base, pointed at lab.MirrorURL, and then applies Merge.
func NewCluster(tb testing.TB, base string, overrides ...string) *Cluster {
	tb.Helper()
	c := &Cluster{Dir: tb.TempDir(), document: map[string]any{}}
	c.WriteFile(tb, "concessions.bu", []byte(concessions))
	c.Merge(tb, append([]string{base, "artifacts: {mirror: " + lab.MirrorURL + "}"}, overrides...)...)
	return c
}

// Merge lays YAML documents over the cluster file. Maps merge by key, null removes a key, and all else replaces.
func (c *Cluster) Merge(tb testing.TB, overrides ...string) {
	tb.Helper()
	for _, text := range overrides {
		var override map[string]any
		if err := yaml.Unmarshal([]byte(text), &override); err != nil {
			tb.Fatalf("%v in:\n%s", err, text)
		}
		merge(c.document, override)
	}
	if snippets, _ := c.document["butane"].([]any); !slices.Contains(snippets, "concessions.bu") {
		c.document["butane"] = append(snippets, "concessions.bu")
	}
	text, err := yaml.Marshal(c.document)
	if err != nil {
		tb.Fatal(err)
	}
	c.WriteFile(tb, File, text)
}

func merge(into, from map[string]any) {
	for key, value := range from {
		child, isMap := value.(map[string]any)
		existing, wasMap := into[key].(map[string]any)
		switch {
		case value == nil:
			delete(into, key)
		case isMap && wasMap:
			merge(existing, child)
		default:
			into[key] = value
		}
	}
}

// WriteFile puts a file beside the cluster file, and returns its path.
func (c *Cluster) WriteFile(tb testing.TB, name string, data []byte) string {
	tb.Helper()
	path := filepath.Join(c.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Run runs parbake in the cluster's folder and returns its standard output. The test ends if it fails.
// It runs outside the lab: for a command that uses the network, give Binary to lab.Network.Run or Start.
func (c *Cluster) Run(tb testing.TB, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.Command(cmp.Or(c.Program, Binary(tb)), args...)
	cmd.Dir, cmd.Stderr = c.Dir, &stderr
	cmd.Env = append(cmd.Environ(), c.Env...)
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("parbake %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// A Node is a node or a pool of the cluster file, ready to boot.
type Node struct {
	lab.Spec
	// IP is its first address, without a prefix. It is empty if the file gives none.
	IP string
}

// Build runs parbake build, and returns the nodes and then the pools in the order of the file.
func (c *Cluster) Build(tb testing.TB) []Node {
	tb.Helper()
	c.Run(tb, "build", File, "-o", "out")
	type entry struct {
		Name, OS        string
		OSChannel       string `yaml:"osChannel"`
		IP, MAC, Groups list
	}
	var file struct {
		OS           string
		Groups       map[string]entry
		Nodes, Pools []entry
	}
	if err := yaml.Unmarshal(readFile(tb, filepath.Join(c.Dir, File)), &file); err != nil {
		tb.Fatal(err)
	}
	var nodes []Node
	for _, e := range append(file.Nodes, file.Pools...) {
		shape := file.OS
		for _, group := range e.Groups {
			shape = cmp.Or(file.Groups[group].OS, shape)
		}
		node := Node{Spec: lab.Spec{
			Name: e.Name, Shape: standin.Shape(cmp.Or(e.OS, shape)), MACs: e.MAC,
			Ignition: readFile(tb, filepath.Join(c.Dir, "out", e.Name+".ign")),
		}}
		if e.OSChannel == "lts" {
			node.Shape = standin.FlatcarLTS
		}
		if len(e.IP) > 0 {
			node.IP, _, _ = strings.Cut(e.IP[0], "/")
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// Leases returns the argument for lab.DHCP that gives each node with a MAC its address.
func Leases(nodes []Node) map[string]string {
	leases := map[string]string{}
	for _, node := range nodes {
		if node.IP != "" && len(node.MACs) > 0 {
			leases[node.MACs[0]] = node.IP
		}
	}
	return leases
}

// A list is written as one value or several.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = list{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}
