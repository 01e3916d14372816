package compile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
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
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

// Each random cluster has one Compiler, so most entries of a node come from what was remembered of
// the others. Each node is held to the slow way: Butane's translation, and Ignition's merge of whole configs.
func TestEachNodeGetsWhatButaneAndIgnitionWouldGiveIt(t *testing.T) {
	for seed := range uint64(8) {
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

type object = map[string]any

// plainTranslation writes a node's plan as Butane, has Butane translate and validate all
// of it, and merges the snippets over that with Ignition's own merge.
func plainTranslation(t *testing.T, config *Config) []byte {
	source, err := json.Marshal(asButane(config.plan))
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
	for i, file := range merged.Storage.Files {
		// Butane tries gzip on everything, and parbake does not on a few lines or a certificate.
		contents, _ := payload.Decode(file.Contents)
		if quick := payload.EncodeQuickly(contents); *quick.Compression == "" {
			merged.Storage.Files[i].Contents = quick
		}
	}
	for _, s := range config.snippets {
		child := s.Entries.Config()
		child.Ignition.Version = merged.Ignition.Version
		merged = v3_4.Merge(merged, child)
	}

	for _, rewrite := range config.rewrites {
		i := slices.IndexFunc(merged.Storage.Files, func(f types.File) bool { return f.Path == rewrite.Path })
		merged.Storage.Files[i].Contents = payload.Encode([]byte(rewrite.Contents))
	}

	// The record is written last, from all the rest. Its digest is checked here, and its other keys elsewhere.
	place := slices.IndexFunc(merged.Storage.Files, isRecord)
	merged.Storage.Files = slices.Delete(merged.Storage.Files, place, place+1)
	file, own := recordIn(t, config)
	if want := fmt.Sprintf("sha256:%x", sha256.Sum256(append(marshal(t, merged), '\n'))); own.Digest != want {
		t.Errorf("the record has the digest %s, want %s", own.Digest, want)
	}
	merged.Storage.Files = slices.Insert(merged.Storage.Files, place, file)
	return marshal(t, merged)
}

func isRecord(f types.File) bool { return f.Path == record.Path }

func recordIn(t *testing.T, config *Config) (types.File, *record.Record) {
	parsed, _, err := v3_4.Parse(config.Ignition)
	if err != nil {
		t.Fatal(err)
	}
	file := parsed.Storage.Files[slices.IndexFunc(parsed.Storage.Files, isRecord)]
	text, err := payload.Decode(file.Contents)
	if err != nil {
		t.Fatal(err)
	}
	own, err := record.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return file, own
}

func marshal(t *testing.T, config types.Config) []byte {
	data, err := json.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func asButane(p *plan.Plan) object {
	storage := map[string][]object{}
	passwd := map[string][]object{}
	kernel := object{}
	var units []object
	unit := func(name string) object {
		i := slices.IndexFunc(units, func(u object) bool { return u["name"] == name })
		if i >= 0 {
			return units[i]
		}
		units = append(units, object{"name": name, "dropins": []object{}})
		return units[len(units)-1]
	}
	for _, item := range p.Items {
		node := object{
			"path":  item.Path,
			"user":  object{"name": orNull(item.User)},
			"group": object{"name": orNull(item.Group)},
		}
		switch item.Kind {
		case plan.File:
			maps.Copy(node, object{"overwrite": true, "mode": item.Mode, "contents": object{"inline": item.Contents}})
			storage["files"] = append(storage["files"], node)
		case plan.Directory:
			node["mode"] = item.Mode
			storage["directories"] = append(storage["directories"], node)
		case plan.Link:
			maps.Copy(node, object{"overwrite": true, "target": item.Contents})
			storage["links"] = append(storage["links"], node)
		case plan.Unit:
			maps.Copy(unit(path.Base(item.Path)), object{
				"contents": orNull(item.Contents),
				"enabled":  orNull(item.Enabled),
				"mask":     orNull(item.Masked),
			})
		case plan.DropIn:
			u := unit(strings.TrimSuffix(path.Base(path.Dir(item.Path)), ".d"))
			dropIn := object{"name": path.Base(item.Path), "contents": item.Contents}
			u["dropins"] = append(u["dropins"].([]object), dropIn)
		case plan.SSHKeys:
			user := object{"name": item.User, "ssh_authorized_keys": strings.Split(item.Contents, "\n")}
			passwd["users"] = append(passwd["users"], user)
		case plan.SystemUser:
			passwd["users"] = append(passwd["users"], object{
				"name":           item.User,
				"gecos":          item.Contents,
				"primary_group":  item.Group,
				"shell":          "/sbin/nologin",
				"system":         true,
				"no_create_home": true,
				"no_user_group":  true,
			})
		case plan.SystemGroup:
			passwd["groups"] = append(passwd["groups"], object{"name": item.Group, "system": true})
		case plan.KernelArguments:
			kernel["should_exist"] = strings.Split(item.Contents, "\n")
		}
	}
	return object{
		"variant":          p.OS.ButaneVariant,
		"version":          p.OS.ButaneVersion,
		"storage":          storage,
		"passwd":           passwd,
		"kernel_arguments": kernel,
		"systemd":          object{"units": units},
	}
}

func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// snippets add entries to each section, and change or replace entries that are shared and that are a node's own.
var snippets = map[string]string{
	"add.bu": `
storage: {files: [{path: /etc/motd.d/site, contents: {inline: "<a & b>\u00e9"}}]}
passwd: {users: [{name: ops}], groups: [{name: site}]}`,
	"containerd.bu": `
storage: {files: [{path: /etc/containerd/conf.d/a.toml, contents: {inline: "version = 3\ndebug.level = 'warn'"}}]}`,
	"own.bu":    `storage: {files: [{path: /etc/hostname, mode: 0444}]}`,
	"shared.bu": `storage: {files: [{path: /etc/sysctl.d/90-parbake.conf, append: [{inline: "# site\n"}]}]}`,
	"unit.bu": `
systemd:
  units:
    - {name: parbake-download.service, dropins: [{name: site.conf, contents: "[Service]\nNice=1\n"}]}`,
	"to-link.bu": `storage: {links: [{path: /etc/modules-load.d/parbake.conf, target: /dev/null}]}`,
	"to-file.bu": `storage: {files: [{path: /etc/modules-load.d/parbake.conf, contents: {inline: loop}}]}`,
	"kernel.bu":  `kernel_arguments: {should_exist: [splash], should_not_exist: [quiet]}`,
	"core.bu":    `passwd: {users: [{name: core, ssh_authorized_keys: [ssh-ed25519 AAAA]}]}`,
	"ignition.bu": `
ignition:
  timeouts: {http_total: 60}
  config: {merge: [{inline: '{"ignition": {"version": "3.4.0"}}'}]}`,
	"disks.bu": `
storage:
  disks: [{device: /dev/sdb, wipe_table: true, partitions: [{label: a, size_mib: 100}, {label: b}]}]
  raid: [{name: data, level: raid1, devices: [/dev/disk/by-partlabel/a, /dev/disk/by-partlabel/b]}]
  luks: [{name: data, device: /dev/md/data}]
  filesystems: [{device: /dev/mapper/data, path: /var/data, format: ext4, with_mount_unit: true}]`,
}

const randomHead = `version: 1
name: demo
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f]
flannel: {mode: %s}
link: {gateway: 192.0.2.1}
dns: {%s}
pools: [{name: spot, groups: g0}]
`

const randomNode = `
  - name: n%d%s
    roles: %s
    groups: %s
    ip: 192.0.2.%d/24
    mac: "52:54:00:00:00:%02[1]x"
    host: {sysctls: {kernel.domainname: x%[6]s}, modules: [loop, %s], kernelArguments: [%s]}`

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
	text := fmt.Appendf(nil, randomHead, mode, some("nameservers: [192.0.2.53]", "search: [corp.example]"))

	text = append(text, "groups:\n"...)
	for group := range 2 {
		host := some("timezone: Europe/Oslo", "ntp: [time.example]", `proxy: {https: "http://a:b%25@proxy.example"}`)
		butane := some(slices.Sorted(maps.Keys(snippets))...)
		text = fmt.Appendf(text, "  g%d: {os: %s, butane: [%s], host: {%s}}\n",
			group, one("flatcar", "fcos"), butane, host)
	}

	text = append(text, "nodes:"...)
	for i := range 7 {
		role := "worker"
		if i == 0 {
			role = server
		}
		// Names and sysctls of many lengths cross the sizes at which base64 and gzip win.
		name := strings.Repeat("a", r.IntN(50))
		sysctl := strings.Repeat(one("a", "b%", "c/"), r.IntN(3)*20)
		text = fmt.Appendf(text, randomNode, i, name, role, one("g0", "g1"), 10+i,
			sysctl, some("rbd", "nbd"), some("quiet", "asset="+name))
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
