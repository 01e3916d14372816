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
	flatcarKube = strings.Replace(withSnippet, "os: fcos, ", "", 1)
)

type refusal struct{ cluster, input, want string }

// expect demands one problem, at the mark in the file input.yaml.
func expect(t *testing.T, severity diag.Severity, cases map[string]refusal) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, at := diagtest.Unmark("", test.input)
			path := folder(t, map[string]string{
				"cluster.yaml": test.cluster,
				"input.yaml":   text,
				"windows.sh":   "#!/bin/bash\r\ntrue\r\n",
			})
			at.File = filepath.Join(filepath.Dir(path), "input.yaml")
			compiler, problems := compile.New(load(t, path), nil)
			if compiler != nil {
				problems = append(problems, compiler.Check()...)
			}
			diagtest.Expect(t, problems, at, severity, test.want)
		})
	}
}

func file(path, rest string) string {
	return "storage:\n  files:\n    - path: " + path + "\n      " + rest + "\n"
}

func link(path string) string { return "storage: {links: [{target: x, path: " + path + "}]}" }

func unit(name, rest string) string {
	return "systemd:\n  units:\n    - name: " + name + "\n      " + rest + "\n"
}

func dropIn(name, contents string) string {
	return unit(name, `dropins: [{name: zz.conf, contents: ▸"`+contents+`"}]`)
}

func TestRefusesSnippetsThatButaneWouldPass(t *testing.T) {
	const text = "contents: {inline: x}"
	expect(t, diag.Error, map[string]refusal{
		"subnet.env by hand": {
			cluster: flatcarDocker,
			input:   file("▸/run/flannel/subnet.env", text),
			want:    "would not survive boot; flanneld writes it",
		},
		"under /var/run": {
			cluster: fcosDocker,
			input:   file("▸/var/run/x", text),
			want:    "since /run is mounted later",
		},
		"/usr/local, Flatcar": {
			cluster: flatcarDocker,
			input:   file("▸/usr/local/bin/tool", text),
			want:    "/usr is read-only on Flatcar; put programs in /opt/bin",
		},
		"/lib, Flatcar": {
			cluster: flatcarDocker,
			input:   file("▸/lib/x", text),
			want:    "/usr is read-only",
		},
		"new top level, FCOS": {
			cluster: fcosDocker,
			input:   file("▸/data/x", text),
			want:    "/ is read-only on Fedora CoreOS",
		},
		"directory on a link": {
			cluster: fcosDocker,
			input:   "storage: {directories: [{path: ▸/opt}]}",
			want:    "use /var/opt",
		},
		"two spellings": {
			cluster: fcosDocker,
			input:   file("▸/var/usrlocal/bin/parbake-download", text),
			want:    "are one path on Fedora CoreOS",
		},
		"below our link": {
			cluster: flatcarKube,
			input:   file("▸/etc/kubernetes/pki/x", text),
			want:    "which this config makes a link",
		},
		"file over our unit": {
			cluster: flatcarDocker,
			input:   file("▸/etc/systemd/system/flanneld.service", text),
			want:    "list it under systemd.units",
		},
		"file that exists": {
			cluster: flatcarDocker,
			input:   file("/etc/hosts", "overwrite: ▸false\n      "+text),
			want:    "already exists on Flatcar",
		},
		"append to a link": {
			cluster: flatcarDocker,
			input:   file("▸/etc/resolv.conf", "append: [{inline: x}]"),
			want:    "is a symbolic link",
		},
		"not gzip": {
			cluster: flatcarDocker,
			input:   file("/etc/x", "contents: {inline: plain text here, compression: ▸gzip}"),
			want:    "cannot be unpacked",
		},
		"wrong hash": {
			cluster: flatcarDocker,
			input:   file("/etc/x", "contents: {inline: x, verification: {hash: ▸sha256-"+strings.Repeat("0", 64)+"}}"),
			want:    "hash to sha256-2d7116",
		},
		"Windows script": {
			cluster: flatcarDocker,
			input:   file("/opt/bin/x", "contents: {local: ▸windows.sh}"),
			want:    "Windows line endings",
		},
		"forwarding off": {
			cluster: flatcarDocker,
			input:   file("/etc/sysctl.d/99-x.conf", "contents: ▸{inline: 'net.ipv4.ip_forward = 0'}"),
			want:    "unless it is 1",
		},
		"wide network match": {
			cluster: flatcarDocker,
			input:   file("▸/etc/systemd/network/00-all.network", `contents: {inline: "[Match]\nName=*\n"}`),
			want:    "also selects flannel.1",
		},
		"mtu in daemon.json": {
			cluster: flatcarDocker,
			input:   file("/etc/docker/daemon.json", `contents: ▸{inline: '{"mtu": 1400}'}`),
			want:    `"mtu" is also passed as a flag`,
		},
		"vendor's flag": {
			cluster: fcosDocker,
			input:   file("/etc/docker/daemon.json", `contents: ▸{inline: '{"init-path": "/x"}'}`),
			want:    "flag of Fedora CoreOS's docker.service",
		},
		"daemon.json syntax": {
			cluster: fcosDocker,
			input:   file("/etc/docker/daemon.json", `contents: ▸{inline: '{"debug": true,}'}`),
			want:    "not a JSON object",
		},
		"drop-in drops --bip": {
			cluster: flatcarDocker,
			input:   dropIn("docker.service", `[Service]\nExecStart=\nExecStart=/usr/bin/dockerd`),
			want:    "172.17.0.0/16",
		},
		"second --bip": {
			cluster: flatcarDocker,
			input:   dropIn("docker.service", `[Service]\nEnvironment=DOCKER_OPTS=--bip=10.9.0.1/24`),
			want:    "come from the flannel lease",
		},
		"flanneld after it": {
			cluster: flatcarDocker,
			input:   dropIn("flanneld.service", `[Unit]\nAfter=docker.service`),
			want:    "ordering cycle: docker.service -> flannel-wait.service -> flanneld.service -> docker.service",
		},
		"unit does not exist": {
			cluster: flatcarDocker,
			input:   unit("▸blargh.service", "enabled: true"),
			want:    "neither defined here nor shipped by Flatcar",
		},
		"other system's unit": {
			cluster: flatcarDocker,
			input:   unit("▸zincati.service", "enabled: false"),
			want:    "neither defined here nor shipped by Flatcar",
		},
		"resolved masked": {
			cluster: flatcarKube,
			input:   unit("systemd-resolved.service", "mask: ▸true"),
			want:    "need systemd-resolved.service",
		},
		"Docker in Kubernetes": {
			cluster: flatcarKube,
			input:   unit("docker.service", "enabled: ▸true"),
			want:    "parbake masks docker.service",
		},
		"our record": {
			cluster: flatcarDocker,
			input:   file("▸/etc/parbake/node.json", text),
			want:    "is parbake's record of the node's config; choose another path",
		},
		"hard link to our directory": {
			cluster: flatcarKube,
			input:   "storage: {links: [▸{path: /etc/x, target: /etc/kubernetes, hard: true}]}",
			want:    "once merged with the node's config, /etc/x is refused",
		},
		"replace": {
			cluster: flatcarDocker,
			input:   "ignition: {config: {▸replace: {source: 'http://192.0.2.1/x'}}}",
			want:    "replace the node's whole config",
		},
	})
}

func TestRefusesWhatMeetsTheSystemsOwnFiles(t *testing.T) {
	const (
		appends = "append: [{inline: x}]"
		keeps   = "overwrite: ▸false\n      contents: {inline: x}"
	)
	expect(t, diag.Error, map[string]refusal{
		"append to motd":     {flatcarDocker, file("▸/etc/motd", appends), "is a symbolic link on Flatcar"},
		"mode of profile":    {flatcarDocker, file("▸/etc/profile", "mode: 0600"), "is a symbolic link on Flatcar"},
		"folder on a link":   {flatcarDocker, "storage: {directories: [{path: ▸/etc/issue}]}", "is a symbolic link"},
		"sshd_config":        {flatcarDocker, file("/etc/ssh/sshd_config", keeps), "already exists on Flatcar"},
		"sshd_config, FCOS":  {fcosDocker, file("/etc/ssh/sshd_config", keeps), "already exists on Fedora CoreOS"},
		"link on a file":     {flatcarDocker, link("/etc/ntp.conf, overwrite: ▸false"), "already exists"},
		"/etc/coreos":        {flatcarDocker, "storage: {directories: [{path: ▸/etc/coreos}]}", "use /etc/flatcar"},
		"old name of a file": {flatcarDocker, file("▸/etc/coreos/update.conf", appends), "are one path on Flatcar"},
		"/boot, not mounted": {fcosDocker, file("▸/boot/x", appends), "to storage.filesystems"},
		"group that exists":  {fcosDocker, "passwd: {groups: [{name: ▸docker}]}", "already exists on Fedora CoreOS"},
	})
}

const linkedUnit = `
systemd: {units: [{name: x.service, contents: "[Service]\nExecStart=true"}]}
storage: {links: [{path: ▸/etc/systemd/system/multi-user.target.wants/x.service, target: ../x.service}]}`

func TestWarnsOfWhatTheSystemUndoesOrCannotChange(t *testing.T) {
	expect(t, diag.Warning, map[string]refusal{
		"user in /usr":     {fcosDocker, "passwd: {users: [{name: ▸ceph, password_hash: x}]}", "cannot be changed"},
		"user removed":     {flatcarDocker, "passwd: {users: [{name: ▸ntp, should_exist: false}]}", "or removed"},
		"group in /usr":    {fcosDocker, "passwd: {groups: [{name: ▸users}]}", "cannot be changed"},
		"member":           {flatcarDocker, "passwd: {users: [{name: me, groups: ▸[sudo, kvm]}]}", "kvm is read-only"},
		"link to own unit": {fcosDocker, linkedUnit, "deletes this link"},
	})
	expect(t, diag.Note, map[string]refusal{
		"link to a shipped unit": {
			fcosDocker, link("▸/etc/systemd/system/sockets.target.wants/podman.socket"), "deletes this link",
		},
	})
}

func TestPassesWhatTheSystemTakes(t *testing.T) {
	linked := strings.ReplaceAll(linkedUnit, diagtest.Mark, "")
	const preset = "{path: /etc/systemd/system-preset/10-x.preset, contents: {inline: enable x.service}}"
	const boot = "  filesystems: [{device: /dev/disk/by-label/boot, path: /boot, format: ext4}]\n"
	for name, test := range map[string]struct{ cluster, input string }{
		"contents over a link": {flatcarDocker, file("/etc/motd", "contents: {inline: x}")},
		"append to a file":     {flatcarDocker, file("/etc/ssh/sshd_config", "append: [{inline: x}]")},
		"below /etc/coreos":    {flatcarDocker, file("/etc/coreos/x", "contents: {inline: x}")},
		"/etc/coreos replaced": {flatcarDocker, link("/etc/coreos")},
		"/boot, mounted":       {fcosDocker, file("/boot/x", "contents: {inline: x}") + boot},
		"writable groups":      {fcosDocker, "passwd: {users: [{name: kube, groups: [adm, docker]}]}"},
		"link on Flatcar":      {flatcarDocker, linked},
		"link with a preset":   {fcosDocker, strings.Replace(linked, "{links:", "{files: ["+preset+"], links:", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := folder(t, map[string]string{"cluster.yaml": test.cluster, "input.yaml": test.input})
			compileAll(t, load(t, path), nil)
		})
	}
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

func TestRefusesWhatButaneOnlyWarnsOf(t *testing.T) {
	expect(t, diag.Error, map[string]refusal{
		"misspelt key": {
			cluster: flatcarDocker,
			input:   unit("x.service", "▸content: x"),
			want:    `unknown key "content"; did you mean "contents"?`,
		},
		"decimal mode": {
			cluster: flatcarDocker,
			input:   file("/etc/x", "mode: ▸644"),
			want:    "mode 644 is decimal (octal 1204); write 0644",
		},
		"no [Install]": {
			cluster: flatcarDocker,
			input:   unit("x.service", `enabled: true`+"\n"+`      contents: ▸"[Service]\nExecStart=/bin/true"`),
			want:    "install section",
		},
		"missing local": {
			cluster: flatcarDocker,
			input:   file("/etc/x", "contents: {local: ▸absent}"),
			want:    "relative to the cluster file",
		},
		"wrong type": {
			cluster: flatcarDocker,
			input:   "storage:\n▸  files: 3\n",
			want:    "cannot unmarshal",
		},
		"other variant": {
			cluster: flatcarDocker,
			input:   "variant: ▸fcos\nversion: 1.5.0\n",
			want:    "merged into a Flatcar node",
		},
		"newer spec": {
			cluster: fcosDocker,
			input:   "variant: fcos\nversion: ▸1.6.0\n",
			want:    `write "version: 1.5.0"`,
		},
		"duplicate key": {
			cluster: fcosDocker,
			input:   "storage: {}\n▸storage: {}\n",
			want:    "duplicate key",
		},
		"Ignition JSON": {
			cluster: fcosDocker,
			input:   `{"ignition": {▸"version": "3.4.0"}}`,
			want:    "not Butane",
		},
	})
}

func TestWarnsOfADownloadBeforeTheNetworkExists(t *testing.T) {
	static := strings.Replace(flatcarDocker, "{name: b}", "{name: b, ip: 192.0.2.12/24, link: {interface: eth0}}", 1)
	expect(t, diag.Warning, map[string]refusal{
		"static": {
			cluster: static + "dns: {nameservers: 192.0.2.53}\n",
			input:   file("/etc/x", "contents: {source: ▸'http://192.0.2.1/x'}"),
			want:    "before the node's static address exists",
		},
	})
}

func TestRefusesMalformedManifests(t *testing.T) {
	withManifest := strings.Replace(fleet, "{version: 1.36}", "{manifests: input.yaml}", 1)
	const good = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n"
	expect(t, diag.Error, map[string]refusal{
		"syntax": {
			cluster: withManifest,
			input:   good + "a: b\n▸  c: d\n",
			want:    "not valid YAML",
		},
		"no kind": {
			cluster: withManifest,
			input:   good + "▸replicas: 3\n",
			want:    "give it an apiVersion and a kind",
		},
		"no name": {
			cluster: withManifest,
			input: good + "apiVersion: v1\nkind: List\nitems:\n" +
				"- {apiVersion: v1, kind: Pod, metadata: ▸{generateName: a}}",
			want: "no metadata.name",
		},
		"removed API": {
			cluster: withManifest,
			input:   good + "kind: DaemonSet\napiVersion: ▸extensions/v1beta1\n",
			want:    "move this DaemonSet to apps/v1",
		},
		"empty": {
			cluster: withManifest,
			input:   "▸# nothing\n",
			want:    "holds no Kubernetes object",
		},
	})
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
