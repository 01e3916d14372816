package files_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesWhatStopsIgnition(t *testing.T) {
	const text = "contents: {inline: x}"
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"subnet.env by hand": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/run/flannel/subnet.env", text),
			Want:    "would not survive boot; flanneld writes it",
		},
		"under /var/run": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("▸/var/run/x", text),
			Want:    "since /run is mounted later",
		},
		"/usr/local, Flatcar": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/usr/local/bin/tool", text),
			Want:    "/usr is read-only on Flatcar; put programs in /opt/bin",
		},
		"/lib, Flatcar": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/lib/x", text),
			Want:    "/usr is read-only",
		},
		"new top level, FCOS": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("▸/data/x", text),
			Want:    "/ is read-only on Fedora CoreOS",
		},
		"directory on a link": {
			Cluster: verifytest.FCOSDocker,
			Snippet: "storage: {directories: [{path: ▸/opt}]}",
			Want:    "use /var/opt",
		},
		"two spellings": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("▸/var/usrlocal/bin/parbake-download", text),
			Want:    "are one path on Fedora CoreOS",
		},
		"below our link": {
			Cluster: verifytest.Flatcar,
			Snippet: verifytest.File("▸/etc/kubernetes/pki/x", text),
			Want:    "which this config makes a link",
		},
		"file over our unit": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/systemd/system/flanneld.service", text),
			Want:    "list it under systemd.units",
		},
		"file that exists": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/hosts", "overwrite: ▸false\n      "+text),
			Want:    "already exists on Flatcar",
		},
		"append to a link": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/resolv.conf", "append: [{inline: x}]"),
			Want:    "is a symbolic link",
		},
		"not gzip": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/x", "contents: {inline: plain text here, compression: ▸gzip}"),
			Want:    "cannot be unpacked",
		},
		"wrong hash": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/x",
				"contents: {inline: x, verification: {hash: ▸sha256-"+strings.Repeat("0", 64)+"}}"),
			Want: "hash to sha256-2d7116",
		},
		"our record": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/parbake/node.json", text),
			Want:    "is parbake's record of the node's config; choose another path",
		},
		"hard link to our directory": {
			Cluster: verifytest.Flatcar,
			Snippet: "storage: {links: [▸{path: /etc/x, target: /etc/kubernetes, hard: true}]}",
			Want:    "once merged with the node's config, /etc/x is refused",
		},
	})
}

func TestRefusesWhatMeetsTheSystemsOwnFiles(t *testing.T) {
	const (
		appends = "append: [{inline: x}]"
		keeps   = "overwrite: ▸false\n      contents: {inline: x}"
	)
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"append to motd": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/motd", appends),
			Want:    "is a symbolic link on Flatcar",
		},
		"mode of profile": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/profile", "mode: 0600"),
			Want:    "is a symbolic link on Flatcar",
		},
		"folder on a link": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "storage: {directories: [{path: ▸/etc/issue}]}",
			Want:    "is a symbolic link",
		},
		"sshd_config": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/ssh/sshd_config", keeps),
			Want:    "already exists on Flatcar",
		},
		"sshd_config, FCOS": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("/etc/ssh/sshd_config", keeps),
			Want:    "already exists on Fedora CoreOS",
		},
		"link on a file": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.Link("/etc/ntp.conf, overwrite: ▸false"),
			Want:    "already exists",
		},
		"/etc/coreos": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "storage: {directories: [{path: ▸/etc/coreos}]}",
			Want:    "use /etc/flatcar",
		},
		"old name of a file": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("▸/etc/coreos/update.conf", appends),
			Want:    "are one path on Flatcar",
		},
		"/boot, not mounted": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("▸/boot/x", appends),
			Want:    "to storage.filesystems",
		},
		"group that exists": {
			Cluster: verifytest.FCOSDocker,
			Snippet: "passwd: {groups: [{name: ▸docker}]}",
			Want:    "already exists on Fedora CoreOS",
		},
	})
}

func TestWarnsOfAccountsThatCannotChange(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"user in /usr": {
			Cluster: verifytest.FCOSDocker,
			Snippet: "passwd: {users: [{name: ▸ceph, password_hash: x}]}",
			Want:    "cannot be changed",
		},
		"user removed": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "passwd: {users: [{name: ▸ntp, should_exist: false}]}",
			Want:    "or removed",
		},
		"group in /usr": {
			Cluster: verifytest.FCOSDocker,
			Snippet: "passwd: {groups: [{name: ▸users}]}",
			Want:    "cannot be changed",
		},
		"member": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: "passwd: {users: [{name: me, groups: ▸[sudo, kvm]}]}",
			Want:    "kvm is read-only",
		},
	})
}

func TestPassesWhatTheSystemTakes(t *testing.T) {
	const boot = "  filesystems: [{device: /dev/disk/by-label/boot, path: /boot, format: ext4}]\n"
	verifytest.PassRows(t, map[string]verifytest.Row{
		"contents over a link": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/motd", "contents: {inline: x}"),
		},
		"append to a file": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/ssh/sshd_config", "append: [{inline: x}]"),
		},
		"below /etc/coreos": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/coreos/x", "contents: {inline: x}"),
		},
		"/etc/coreos replaced": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.Link("/etc/coreos"),
		},
		"/boot, mounted": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("/boot/x", "contents: {inline: x}") + boot,
		},
		"writable groups": {
			Cluster: verifytest.FCOSDocker,
			Snippet: "passwd: {users: [{name: kube, groups: [adm, docker]}]}",
		},
	})
}

func TestRefusesAScriptFromWindows(t *testing.T) {
	verifytest.Expect(t, rulecase.Files{
		rulecase.Snippet: verifytest.File("/opt/bin/x", "contents: {local: ▸windows.sh}"),
		"windows.sh":     "#!/bin/bash\r\ntrue\r\n",
	}, diag.Error, "Windows line endings")
}
