package system_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
	"github.com/parbake/parbake/internal/workflow/running/system"
	"github.com/parbake/parbake/pkg/cluster"
)

// answers are a node's, by question and subject.
type answers map[string]string

var machines = map[string]answers{
	"flatcar": {
		"file /usr/lib/os-release":                    "ID=flatcar\nVERSION=4593.2.5\n",
		"file /proc/cmdline":                          "root=LABEL=ROOT console=tty0\n",
		"file /usr/share/flatcar/etc/passwd":          "core:x:500:500:Flatcar Admin:/home/core:/bin/bash\n",
		"file /usr/share/flatcar/etc/group":           "wheel:x:10:root,core\ncore:x:500:\n",
		"file /usr/share/flatcar/etc/default/useradd": "GROUP=100\nHOME=/home\nSHELL=/bin/bash\n",
	},
	"fcos": {
		"file /usr/lib/os-release":      "ID=fedora\nVARIANT_ID=coreos\nVERSION=\"44.20260802.3.1 (CoreOS)\"\n",
		"file /proc/cmdline":            "mitigations=auto,nosmt rw\n",
		"file /usr/etc/default/useradd": "HOME=/var/home\nSHELL=/bin/bash\n",
	},
}

// A change is from one Ignition config to another, each given as the inside of its JSON.
type change struct {
	os, settings, pin string
	from, to          string
	// firstRelease is set on a node that has no record.
	firstRelease bool
	node         answers
}

func parse(t *testing.T, text string) (*ignition.Config, *record.Record) {
	t.Helper()
	var config ignition.Config
	if err := json.Unmarshal([]byte("{"+text+"}"), &config); err != nil {
		t.Fatal(err)
	}
	r := &record.Record{Digest: "of " + text}
	r.Setup, _ = record.SetupOf(&config)
	return &config, r
}

func (c change) steps(t *testing.T) []system.Step {
	t.Helper()
	text := fmt.Sprintf("version: 1\nname: demo\nos: %s\nflannel: {mode: docker}\n%s\n"+
		"nodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]", c.os, c.settings)
	file, problems := cluster.Parse(t.TempDir()+"/cluster.yaml", []byte(text))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	file.Lock.OSVersions = map[string]string{c.os + "-stable-amd64": c.pin}
	wanted := system.Wanted{Cluster: file, Node: file.Nodes[0]}
	wanted.Config, wanted.Record = parse(t, c.to)
	_, own := parse(t, c.from)
	if c.firstRelease {
		own = &record.Record{}
	}

	node := answers{"architecture ": "x86_64\n"}
	maps.Copy(node, machines[c.os])
	maps.Copy(node, c.node)
	shell := remotetest.Func(func(command remote.Command) (out []byte, _ error) {
		for question := range slices.Chunk(command.Args, 2) {
			out = append(out, node[strings.Join(question, " ")]+"\x00"...)
		}
		return out, nil
	})
	found, err := system.Inspect(t.Context(), shell, wanted, own)
	if err != nil {
		t.Fatal(err)
	}
	return system.Steps(wanted, found)
}

// describe gives a line for each step, and below it one for each command that it runs in the switch.
func describe(steps []system.Step) string {
	var lines []string
	for _, s := range steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", s.Effect, s.Name, s.How, s.Detail)))
		for _, a := range s.Actions {
			words := slices.DeleteFunc(slices.Clone(a.Do.Args), func(word string) bool {
				return strings.Contains(word, "/scratch/")
			})
			lines = append(lines, strings.TrimRight("  "+strings.Join(words, " "), " "))
		}
	}
	return strings.Join(lines, "\n")
}

type testCase struct {
	change
	want []string
}

func check(t *testing.T, cases map[string]testCase) {
	t.Helper()
	for name, test := range cases {
		if got, want := describe(test.steps(t)), strings.Join(test.want, "\n"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func lines(all ...string) []string { return all }

func TestWhatTakesAReimage(t *testing.T) {
	const (
		xfs    = `"storage": {"filesystems": [{"device": "/dev/sdb", "format": "xfs"}]}`
		ext4   = `"storage": {"filesystems": [{"device": "/dev/sdb", "format": "ext4"}]}`
		merged = `"ignition": {"config": {"merge": [{"source": "https://a.example"}]}}`

		otherStorage = "reimage storage changed other disks, RAID arrays, LUKS volumes or file systems"
		noExt4       = "reimage storage missing no ext4 on /dev/sdb"
		otherConfig  = "reimage ignition changed another config to merge or to take instead"
	)
	hasXFS := answers{"format /dev/sdb": "xfs\n"}
	check(t, map[string]testCase{
		"nothing":    {change{os: "flatcar"}, nil},
		"another OS": {change{os: "fcos", node: machines["flatcar"]}, lines("reimage os changed flatcar, not fcos")},
		"another arch": {
			change{os: "fcos", settings: "arch: arm64"},
			lines("reimage arch changed x86_64, not aarch64"),
		},

		"the same storage":    {change{os: "fcos", from: xfs, to: xfs + `, "systemd": {}`}, nil},
		"other storage":       {change{os: "fcos", from: xfs, to: ext4}, lines(otherStorage)},
		"no more storage":     {change{os: "fcos", from: xfs}, lines(otherStorage)},
		"new storage":         {change{os: "fcos", to: ext4, node: hasXFS}, lines(noExt4)},
		"storage of old":      {change{os: "fcos", firstRelease: true, to: xfs, node: hasXFS}, nil},
		"a new remote config": {change{os: "fcos", to: merged}, lines(otherConfig)},
		"no remote config":    {change{os: "fcos", from: merged}, lines(otherConfig)},
		"one of old":          {change{os: "fcos", firstRelease: true, to: merged}, nil},

		"a system in memory": {
			change{
				os:       "flatcar",
				settings: "osVersion: 4593.2.6\nhost: {kernelArguments: [quiet]}",
				node:     answers{"exists /usr/.noupdate": "yes"},
			},
			lines("reimage kernelArguments missing quiet (it runs from memory)",
				"reimage osRelease changed 4593.2.5, not 4593.2.6 (it runs from memory)"),
		},
	})
}
