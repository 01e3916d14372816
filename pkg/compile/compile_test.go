package compile_test

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/coreos/ignition/v2/config/v3_4"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/secrets"
	"github.com/parbake/parbake/profiles"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// folder writes files into a temporary folder, and returns the path of its cluster.yaml.
func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "cluster.yaml")
}

func load(t *testing.T, path string) *cluster.Cluster {
	t.Helper()
	c, problems := cluster.Load(path)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return c
}

func compileAll(t *testing.T, c *cluster.Cluster, bundle *secrets.Bundle) map[string]*compile.Config {
	t.Helper()
	compiler, problems := compile.New(c, bundle)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	configs := map[string]*compile.Config{}
	for _, n := range c.Nodes {
		if configs[n.Name], problems = compiler.Compile(n); len(problems) > 0 {
			t.Fatal(problems)
		}
	}
	return configs
}

func decode(t *testing.T, config *compile.Config) inspect.Config {
	t.Helper()
	decoded, err := inspect.Decode(config.Ignition)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestEveryProfileIsValidIgnitionAndButane(t *testing.T) {
	names, _ := fs.Glob(profiles.Files, "*")
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := load(t, "../../profiles/"+name)
			configs := compileAll(t, c, secrets.Generate(c, time.Now()))
			for _, n := range []*cluster.Node{c.Nodes[0], c.Nodes[len(c.Nodes)-1]} {
				config := configs[n.Name]
				if _, report, err := v3_4.Parse(config.Ignition); err != nil || len(report.Entries) > 0 {
					t.Errorf("%s: %v\n%s", n.Name, err, report)
				}
				source, err := config.Butane()
				if err != nil {
					t.Fatal(err)
				}
				again, err := butane.Strict(source)
				if err != nil || !bytes.Equal(again, bytes.TrimSpace(config.Ignition)) {
					t.Errorf("%s: Butane gives another config (%v)", n.Name, err)
				}
			}
		})
	}
}

var digest = regexp.MustCompile(`"digest": "sha256:[0-9a-f]{64}"`)

// The golden files show in a review what a change does to a node. Scripts are left out, since
// they reach the node as they stand in the source tree, and so is the digest that covers them.
func TestGolden(t *testing.T) {
	for _, name := range []string{"docker", "kubernetes"} {
		c := load(t, "../../fixtures/golden/"+name+".yaml")
		for node, config := range compileAll(t, c, nil) {
			entries := decode(t, config)
			for i, entry := range entries {
				if strings.HasPrefix(entry.Contents, "#!/bin/bash") {
					entries[i].Contents = "(script)\n"
				}
			}
			got := digest.ReplaceAllString(entries.String(), `"digest": "(digest)"`)
			path := fmt.Sprintf("../../fixtures/golden/%s.%s.txt", name, node)
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, _ := os.ReadFile(path); got != string(want) {
				t.Errorf("run with -update if this is meant:\n%s", udiff.Unified(path, "now", string(want), got))
			}
		}
	}
}

const fleet = `version: 1
name: demo
os: flatcar
kubernetes: {version: 1.36}
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11, mac: "52:54:00:aa:00:11", link: {mtu: 1500}}
  - {name: w1, os: fcos, ip: 192.0.2.21, link: {mtu: 1500}}
pools:
  - {name: spot}
`

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	c := load(t, folder(t, map[string]string{"cluster.yaml": fleet}))
	bundle := secrets.Generate(c, time.Now())
	want := compileAll(t, c, bundle)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(fleet) }
	for name, text := range map[string]string{
		"the same":       fleet,
		"CRLF":           replace("\n", "\r\n"),
		"BOM":            "\ufeff" + fleet,
		"document marks": "---\n\n" + fleet + "---\n",
		"letter case": replace(
			"aa:00", "AA:00",
			"flatcar", "Flatcar",
			"cp1", "CP1",
			"control-plane", "Control-Plane",
		),
		"quotes":        replace("1.36", `"v1.36"`, "1500", `"1500"`, "version: 1\n", "version: '1'\n"),
		"anchors":       "x-link: &link {link: {mtu: 1500}}\n" + replace("link: {mtu: 1500}", "<<: *link"),
		"lists of one":  replace("[control-plane]", "control-plane", "192.0.2.21", "[192.0.2.21]"),
		"one more node": replace("nodes:\n", "nodes:\n  - {name: w0, ip: 192.0.2.20, labels: {rack: a}}\n"),
	} {
		got := compileAll(t, load(t, folder(t, map[string]string{"cluster.yaml": text})), bundle)
		for node := range want {
			if !bytes.Equal(got[node].Ignition, want[node].Ignition) {
				t.Errorf("%s changes the config of %s", name, node)
			}
		}
	}
}

func TestEachNodeHoldsOnlyItsOwnSecrets(t *testing.T) {
	c := load(t, folder(t, map[string]string{"cluster.yaml": fleet}))
	bundle := secrets.Generate(c, time.Now())
	_, token := bundle.BootstrapToken("spot", 1)
	marks := []string{"PRIVATE KEY", "client-key-data", token, bundle.EncryptionKeys()[0].Secret}
	for node, config := range compileAll(t, c, bundle) {
		var holders []string
		for _, entry := range decode(t, config) {
			if slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(entry.Contents, mark) }) {
				holders = append(holders, filepath.Base(entry.Name))
				if entry.Mode != "0600" {
					t.Errorf("%s on %s has mode %s", entry.Name, node, entry.Mode)
				}
			}
		}
		slices.Sort(holders)
		want := map[string]string{
			"cp1": strings.Join(slices.Sorted(slices.Values([]string{
				"admin.conf", "super-admin.conf", "controller-manager.conf", "scheduler.conf",
				"apiserver.key", "apiserver-etcd-client.key", "apiserver-kubelet-client.key", "front-proxy-client.key",
				"ca.key", "front-proxy-ca.key", "sa.key", "kubelet-client.key", "member-key.pem",
				"secrets_encryption.yaml", "tokens.yaml", "ssh_host_ed25519_key",
			})), " "),
			"w1":   "kubelet-client.key ssh_host_ed25519_key",
			"spot": "bootstrap-kubelet.conf",
		}[node]
		if got := strings.Join(holders, " "); got != want || config.HoldsAuthorityKey != (node == "cp1") {
			t.Errorf("%s holds %q (authority: %t), want %q", node, got, config.HoldsAuthorityKey, want)
		}
	}
}

func TestKeyGenerationReplacesOneCredential(t *testing.T) {
	c := load(t, folder(t, map[string]string{"cluster.yaml": fleet}))
	bundle := secrets.Generate(c, time.Now())
	before := compileAll(t, c, bundle)
	// The control plane holds each pool's token, and knows nothing of a named worker.
	for name, want := range map[string][]string{"w1": {"w1"}, "spot": {"cp1", "spot"}} {
		text := strings.Replace(fleet, "name: "+name, "keyGeneration: 2, name: "+name, 1)
		var changed []string
		for node, config := range compileAll(t, load(t, folder(t, map[string]string{"cluster.yaml": text})), bundle) {
			if !bytes.Equal(config.Ignition, before[node].Ignition) {
				changed = append(changed, node)
			}
		}
		if slices.Sort(changed); !slices.Equal(changed, want) {
			t.Errorf("a new generation of %s changes %v, want %v", name, changed, want)
		}
	}
}

func TestLiveAndInstallerConfigs(t *testing.T) {
	c := load(t, folder(t, map[string]string{
		"cluster.yaml": fleet + "host: {kernelArguments: [quiet]}\ninstall: {butane: install.bu}\n",
		"install.bu":   "storage: {files: [{path: /etc/only-the-installer}]}",
	}))
	compiler, _ := compile.New(c, secrets.Generate(c, time.Now()))
	disk, _ := compiler.Compile(c.Nodes[0])
	live, _ := compiler.Live(c.Nodes[0])
	installer, _ := compiler.Installer(c.Nodes[0])
	type has struct{ kernelArguments, keys, installersFile, record bool }
	for name, test := range map[string]struct {
		config *compile.Config
		want   has
	}{
		"disk":      {disk, has{kernelArguments: true, keys: true, record: true}},
		"live":      {live, has{keys: true, record: true}},
		"installer": {installer, has{installersFile: true}},
	} {
		text := decode(t, test.config).String()
		got := has{
			kernelArguments: strings.Contains(text, "kernelArguments"),
			keys:            strings.Contains(text, "PRIVATE KEY"),
			installersFile:  strings.Contains(text, "only-the-installer"),
			record:          strings.Contains(text, record.Path),
		}
		if got != test.want {
			t.Errorf("%s has %+v, want %+v", name, got, test.want)
		}
	}
}

func Example() {
	c, problems := cluster.Load("../../profiles/kubernetes.yaml")
	if problems.HasErrors() {
		log.Fatal(problems)
	}
	// These keys last as long as the program. secrets.Open reads a cluster's own.
	compiler, problems := compile.New(c, secrets.Generate(c, time.Now()))
	if problems.HasErrors() {
		log.Fatal(problems)
	}
	config, problems := compiler.Compile(c.Node("w1"))
	if problems.HasErrors() {
		log.Fatal(problems)
	}
	fmt.Printf("%.31s\n", config.Ignition)
	// Output: {"ignition":{"version":"3.4.0"}
}
