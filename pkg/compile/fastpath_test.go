package compile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clarketm/json"
	"github.com/coreos/ignition/v2/config/v3_4"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/assemble"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

// TestFastPathGivesWhatButaneGives compiles random clusters with one Compiler each, so
// that most nodes are filled into an earlier node's template, and holds each node to the slow way.
func TestFastPathGivesWhatButaneGives(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := randomCluster(t, rand.New(rand.NewPCG(seed, 0)), seed%2 == 0)
			compiler, problems := New(c, secrets.Generate(c, time.Now()))
			if compiler == nil {
				t.Fatal(problems)
			}
			for i, n := range c.Nodes {
				config, problems := compiler.Compile(n)
				if config == nil {
					t.Fatal(problems)
				}
				got := bytes.TrimSpace(config.Ignition)
				if want := plainTranslation(t, config); !bytes.Equal(got, want) {
					t.Fatalf("%s:\n got %s\nwant %s", n.Name, got, want)
				}
				if i%4 != 3 {
					continue
				}
				source, err := config.Butane()
				if err != nil {
					t.Fatal(err)
				}
				if again, err := butane.Strict(source); err != nil || !bytes.Equal(got, again) {
					t.Fatalf("%s.bu gives %v:\n got %s\nwant %s", n.Name, err, again, got)
				}
			}
		})
	}
}

// plainTranslation writes a node's plan as Butane, has Butane translate and validate all
// of it, and merges the snippets over that with Ignition's own merge.
func plainTranslation(t *testing.T, config *Config) []byte {
	type object = map[string]any
	p := config.plan
	storage := map[string][]object{}
	var units []object
	unit := func(name string) object {
		i := slices.IndexFunc(units, func(u object) bool { return u["name"] == name })
		if i < 0 {
			i, units = len(units), append(units, object{"name": name, "dropins": []object{}})
		}
		return units[i]
	}
	for _, item := range p.Items {
		node := object{"path": item.Path, "user": object{"name": orNull(item.User)}, "group": object{"name": orNull(item.Group)}}
		switch item.Kind {
		case plan.File:
			node["overwrite"], node["mode"], node["contents"] = true, item.Mode, object{"inline": item.Contents}
			storage["files"] = append(storage["files"], node)
		case plan.Directory:
			node["mode"] = item.Mode
			storage["directories"] = append(storage["directories"], node)
		case plan.Link:
			node["overwrite"], node["target"] = true, item.Contents
			storage["links"] = append(storage["links"], node)
		case plan.Unit:
			u := unit(path.Base(item.Path))
			u["contents"], u["enabled"], u["mask"] = orNull(item.Contents), orNull(item.Enabled), orNull(item.Masked)
		case plan.DropIn:
			u := unit(strings.TrimSuffix(path.Base(path.Dir(item.Path)), ".d"))
			u["dropins"] = append(u["dropins"].([]object), object{"name": path.Base(item.Path), "contents": item.Contents})
		}
	}
	source, err := json.Marshal(object{"variant": p.OS.ButaneVariant, "version": p.OS.ButaneVersion, "storage": storage, "systemd": object{"units": units}})
	if err != nil {
		t.Fatal(err)
	}
	translated, err := butane.Strict(source)
	if err != nil {
		t.Fatal(err)
	}
	merged, _, err := v3_4.Parse(translated)
	if err != nil {
		t.Fatal(err)
	}
	// Accounts and kernel arguments have no fast path.
	whole := assemble.Merge(p, nil)
	merged.Passwd, merged.KernelArguments = whole.Passwd, whole.KernelArguments
	for _, s := range config.snippets {
		merged = v3_4.Merge(merged, s.Config)
	}
	want, err := json.Marshal(merged)
	if err != nil {
		t.Fatal(err)
	}
	return want
}

func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// snippets add entries, and change entries that are shared and that are a node's own.
var snippets = map[string]string{
	"add.bu":    `{storage: {files: [{path: /etc/motd.d/site, contents: {inline: "<a & b>\u00e9"}}]}, passwd: {users: [{name: ops}]}}`,
	"own.bu":    `{storage: {files: [{path: /etc/hostname, mode: 0444}]}}`,
	"shared.bu": `{storage: {files: [{path: /etc/sysctl.d/90-parbake.conf, append: [{inline: "# site\n"}]}]}}`,
	"unit.bu":   `{systemd: {units: [{name: parbake-download.service, dropins: [{name: site.conf, contents: "[Service]\nNice=1\n"}]}]}}`,
}

func randomCluster(t *testing.T, r *rand.Rand, docker bool) *cluster.Cluster {
	some := func(choices ...string) string {
		r.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
		return strings.Join(choices[:r.IntN(len(choices)+1)], ", ")
	}
	one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	mode, server := one("cni", "none"), "control-plane"
	if docker {
		mode, server = "docker", "etcd"
	}
	text := fmt.Appendf(nil, "version: 1\nname: demo\nflannel: {mode: %s}\nlink: {gateway: 192.0.2.1}\ndns: {%s}\ngroups:\n",
		mode, some("nameservers: [192.0.2.53]", "search: [corp.example]"))
	for group := range 2 {
		text = fmt.Appendf(text, "  g%d: {os: %s, butane: [%s], host: {%s}}\n", group, one("flatcar", "fcos"), some("add.bu", "own.bu", "shared.bu", "unit.bu"),
			some("timezone: Europe/Oslo", "kernelArguments: [quiet]", "ntp: [time.example]", `proxy: {https: "http://a:b%25@proxy.example:3128"}`))
	}
	text = append(text, "pools: [{name: spot, groups: g0}]\nnodes:\n"...)
	for i := range 7 {
		role := "worker"
		if i == 0 {
			role = server
		}
		// Names and sysctls of many lengths cross the sizes at which base64 and gzip win.
		text = fmt.Appendf(text, "  - {name: n%d%s, roles: %s, groups: %s, ip: 192.0.2.%d/24, mac: \"52:54:00:00:00:%02x\", host: {sysctls: {kernel.domainname: x%s}, modules: [loop, %s]}}\n",
			i, strings.Repeat("a", r.IntN(50)), role, one("g0", "g1"), 10+i, i, strings.Repeat(one("a", "b%", "c/"), r.IntN(3)*20), some("rbd", "nbd"))
	}
	dir := t.TempDir()
	for name, snippet := range snippets {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(snippet), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, problems := cluster.Parse(filepath.Join(dir, "cluster.yaml"), text)
	if c == nil {
		t.Fatalf("%s\n%s", problems, text)
	}
	return c
}
