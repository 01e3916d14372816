package files_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesWhatStopsIgnition(t *testing.T) {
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
		rulecase.Snippet: verifytest.File("/opt/bin/x", "mode: 0755\n      contents: {local: ▸windows.sh}"),
		"windows.sh":     "#!/bin/bash\r\ntrue\r\n",
	}, diag.Error, "Windows line endings")
}

const text = "contents: {inline: x}"

func flatcar(snippet, want string) verifytest.Row {
	return verifytest.Row{Cluster: verifytest.Flatcar, Snippet: snippet, Want: want}
}

func fcos(snippet, want string) verifytest.Row {
	return verifytest.Row{Cluster: verifytest.FCOS, Snippet: snippet, Want: want}
}

func storage(lists string) string { return "storage: {" + lists + "}\n" }

// mergesAtBoot is a part of a snippet.
const mergesAtBoot = "ignition: {config: {merge: [{source: 'http://192.0.2.2/more.ign'}]}}\n"

func TestRefusesPathsThatCannotBe(t *testing.T) {
	deep := strings.Repeat("/"+strings.Repeat("d", 99), 41)
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"NUL in a target": flatcar(storage(`links: [{path: /etc/x, target: ▸"a\0"}]`), `"a\x00" holds a NUL`),
		"long path":       flatcar(storage("directories: [{path: ▸/var"+deep+"}]"), "has 4104 bytes"),
		"long target":     flatcar(storage("links: [{path: /etc/x, target: ▸"+deep+"}]"), "has 4100 bytes"),
		"two files below a file": flatcar(
			storage("files: [{path: ▸/etc/a}, {path: /etc/a/b}, {path: /etc/a/c}]"), "since it holds /etc/a/b"),
		"below our file": flatcar(storage("files: [{path: ▸/etc/hostname/x}]"), "which parbake makes a file"),
		"file for a folder of drop-ins": flatcar(
			storage("files: [{path: ▸/etc/systemd/system/sshd.socket.d}]")+
				verifytest.Unit("sshd.socket", "dropins: [{name: a.conf, contents: '[Socket]'}]"), "[path-below-file]"),
		"link over our folder": flatcar(
			storage("links: [{path: ▸/etc/cni, target: /var/cni}]"), "since parbake writes below it"),
		"system's link replaced": fcos(
			storage("directories: [{path: ▸/srv, overwrite: true}]"), "cannot do without; use /var/srv"),
		"system's link changed": fcos(storage("links: [{path: ▸/srv, target: var/mnt}]"), "[path-shipped]"),
		"system's link, in use": fcos(storage("links: [{path: ▸/opt, target: var/opt}]"), "[path-shipped]"),
		"file on a directory":   fcos(storage("files: [{path: ▸/etc/sudoers.d}]"), "is a directory on Fedora CoreOS"),
		"hard link out of /etc": fcos(
			storage("links: [{path: /opt/hosts, target: ▸/etc/hosts, hard: true}]"), "on the file system of /etc"),
		"appended part not gzip": flatcar(
			verifytest.File("/etc/x", "append: [{inline: plain text here, compression: ▸gzip}]"), "[file-not-gzip]"),
	})
}

func TestWarnsOfPathsThatLikelyFail(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"file over a directory": flatcar(verifytest.File("▸/etc/sudoers.d", text), "add the file's name to the path"),
		"link over a directory": flatcar(verifytest.Link("▸/etc/ssh"), "[directory-wiped]"),
		"home with keys": flatcar(
			storage("directories: [{path: /home/me, overwrite: ▸true}]")+users("{name: me, "+keys+"}"), "keys of me"),
		"script for an interpreter": flatcar(
			verifytest.File("/opt/x.py", `contents: ▸{inline: "#!/usr/bin/python3\r\n"}`), "Windows line endings"),
		"/boot may be mounted": fcos(mergesAtBoot+verifytest.File("▸/boot/x", text), "does not mount /boot"),
	})
}

func TestNotesWhatItCannotKnow(t *testing.T) {
	verifytest.ExpectRows(t, diag.Note, map[string]verifytest.Row{
		"hard link into /etc": fcos(
			storage("links: [{path: /etc/x, target: ▸/etc/bashrc, hard: true}]"), "unless Fedora CoreOS has it"),
		"owner from a merged config": fcos(
			mergesAtBoot+verifytest.File("/etc/x", "user: {name: ▸app}"), "[owner-unknown]"),
	})
}

func TestPassesPathsThatOnlyLookWrong(t *testing.T) {
	const disk = "filesystems: [{device: /dev/sdb, path: /var/srv, format: xfs, with_mount_unit: true}]"
	verifytest.PassRows(t, map[string]verifytest.Row{
		"odd characters":       flatcar(storage(`files: [{path: "/etc/a b:é"}]`), ""),
		"system's link, again": fcos(storage("links: [{path: /srv, target: var/srv}]"), ""),
		"name with a prefix":   flatcar(storage("files: [{path: /etc/a}, {path: /etc/ab/c}, {path: /running}]"), ""),
		"mode of a directory":  flatcar(storage("directories: [{path: /etc/ssh, mode: 0755}]"), ""),
		"empty directory, new": flatcar(storage("directories: [{path: /mnt, overwrite: true}]"), ""),
		"link over an empty one": flatcar(
			storage("links: [{path: /mnt, target: /var/mnt, overwrite: true}]"), ""),
		"file made a directory": flatcar(
			storage("directories: [{path: /etc/ntp.conf, overwrite: true}], files: [{path: /etc/ntp.conf/x}]"), ""),
		"hard link, two spellings": fcos(
			storage("files: [{path: /opt/a}], links: [{path: /srv/b, target: /var/opt/a, hard: true}]"), ""),
		"hard link from the root": flatcar(storage("links: [{path: /etc/x, target: etc/hosts, hard: true}]"), ""),
		"hard link on a data disk": fcos(
			storage(disk+", links: [{path: /srv/b, target: /srv/a, hard: true}]"), ""),
		"CRLF below the first line": flatcar(
			verifytest.File("/opt/bin/x", `contents: {inline: "#!/bin/sh\necho '\r\n'\n"}`), ""),
	})
}
