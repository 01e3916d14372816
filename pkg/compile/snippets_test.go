package compile_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

const flatcarDocker = `version: 1
name: demo
os: flatcar
flannel: {mode: docker}
butane: input.yaml
nodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}, {name: b}]
`

var (
	fcosDocker  = strings.Replace(flatcarDocker, "flatcar", "fcos", 1)
	withSnippet = fleet + "butane: input.yaml\n"
)

func file(path, rest string) string {
	return "storage:\n  files:\n    - path: " + path + "\n      " + rest + "\n"
}

// Ignition stops at a change of kernel arguments on a system that has no boot loader to edit.
func TestSystemsInMemoryGetNoKernelArguments(t *testing.T) {
	const settings = "host: {kernelArguments: [a]}\ninstall: {kernelArguments: [b], butane: input.yaml}\n"
	for name, test := range map[string]struct {
		compile  func(*compile.Compiler, *cluster.Node) (*compile.Config, diag.List)
		input    string
		severity diag.Severity
		want     string
	}{
		"live":      {(*compile.Compiler).Live, "should_exist: [a, ▸b]", diag.Warning, "to host.kernelArg"},
		"installer": {(*compile.Compiler).Installer, "should_exist: [▸a, b]", diag.Warning, "to install.kernelArg"},
		"removal":   {(*compile.Compiler).Live, "should_not_exist: [▸c]", diag.Note, "c stays"},
	} {
		t.Run(name, func(t *testing.T) {
			text, at := diagtest.Unmark("", "kernel_arguments: {"+test.input+"}")
			path := folder(t, map[string]string{"cluster.yaml": fcosDocker + settings, "input.yaml": text})
			at.File = filepath.Join(filepath.Dir(path), "input.yaml")
			c := load(t, path)
			compiler, _ := compile.New(c, nil)
			inMemory, problems := test.compile(compiler, c.Nodes[0])
			diagtest.Expect(t, problems, at, test.severity, test.want)
			if strings.Contains(string(inMemory.Ignition), "kernelArguments") {
				t.Error("the config has kernel arguments")
			}
			if onDisk, problems := compiler.Compile(c.Nodes[0]); len(problems) > 0 {
				t.Error(problems)
			} else if !strings.Contains(string(onDisk.Ignition), "kernelArguments") {
				t.Error("the config for a disk has lost its kernel arguments")
			}
		})
	}
}

func TestSnippetsMergeLastAndInOrder(t *testing.T) {
	path := folder(t, map[string]string{
		"cluster.yaml": strings.Replace(fcosDocker, "{name: b}", "{name: b, butane: own.bu}, {name: c}", 1),
		"input.yaml": "\ufeff" + strings.ReplaceAll(`variant: fcos
version: 1.4.0
storage:
  files:
    - {path: /etc/motd, contents: {local: files/motd}}
    - {path: /usr/local/bin/parbake-download, contents: {source: "https://192.0.2.1/download"}}
    - path: /etc/hostname
      append:
        - inline: |
            # appended
systemd:
  units:
    - {name: docker.service, dropins: [{name: limits.conf, contents: "[Service]\nTasksMax=9"}]}
    - {name: podman.socket, enabled: true}
`, "\n", "\r\n"),
		"own.bu":     file("/etc/motd", "contents: {inline: from the node}"),
		"files/motd": "from the cluster",
	})
	for node, config := range compileAll(t, load(t, path), nil) {
		entries := decode(t, config)
		motd := map[bool]string{true: "from the node", false: "from the cluster"}[node == "b"]
		for name, want := range map[string]string{"/etc/motd": motd, "/etc/hostname": node + "\n# appended\n"} {
			if got := entries.Find(name); len(got) != 1 || got[0].Contents != want {
				t.Errorf("%s on %s is %+v, want %q", name, node, got, want)
			}
		}
		for _, want := range []string{
			`"name":"flannel-options.conf"`,
			`"name":"limits.conf"`,
			`"overwrite":true,"path":"/etc/motd"`,
			`{"compression":"","source":"https://192.0.2.1/download"}`,
		} {
			if !strings.Contains(string(config.Ignition), want) {
				t.Errorf("the config of %s lacks %s", node, want)
			}
		}
	}
}
