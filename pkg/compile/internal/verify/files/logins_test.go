package files_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func withKeys(row verifytest.Row) verifytest.Row {
	row.Cluster += "sshKeys: [" + publicKey + "]\n"
	return row
}

func TestWarnsOfHomesThatRootKeeps(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"each parent, once": fcos(
			storage("files: [{path: ▸/home/core/.config/a/x}, {path: /var/home/core/.config/b/x}]"),
			"list /home/core/.config and /home/core/.config/a under"),
		"by number": fcos(storage("files: [{path: ▸/home/core/bin/x, user: {id: 1000}}]"), "/home/core/bin to root"),
		"listed with no owner": flatcar(
			storage("directories: [{path: /home/core/bin}], files: [{path: ▸/home/core/bin/x, user: {name: core}}]"),
			"/home/core/bin to root"),
		"a service's home": flatcar(
			users("{name: app, home_dir: /var/lib/app}")+
				storage("files: [{path: ▸/var/lib/app/db/x, user: {name: app}}]"),
			"so app could not write"),
	})
}

func TestPassesHomes(t *testing.T) {
	verifytest.PassRows(t, map[string]verifytest.Row{
		"in the home itself": fcos(storage("files: [{path: /home/core/.bashrc, user: {name: core}}]"), ""),
		"root's home":        fcos(storage("files: [{path: /root/.docker/config.json}]"), ""),
		"root's files":       fcos(storage("files: [{path: /home/core/notes/x}]"), ""),
		"meant for root":     fcos(storage("files: [{path: /home/core/.policy/x, user: {name: root}}]"), ""),
		"beside the keys": withKeys(fcos(
			storage("files: [{path: /home/core/.ssh/config, user: {name: core}}]"), "")),
		"Flatcar's .ssh": flatcar(storage("files: [{path: /home/core/.ssh/config, user: {name: core}}]"), ""),
		"another spelling": fcos(storage("directories: [{path: /var/home/core/.kube, user: {id: 1000}}], "+
			"files: [{path: /home/core/.kube/config, user: {name: core}}]"), ""),
	})
}

func TestWarnsOfKeysThatSSHDIgnores(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"shared home": flatcar(
			users("{name: me, "+keys+"}")+storage("directories: [{path: /home/me, mode: ▸0775}]"), "use 0700"),
		"another's folder": withKeys(fcos(
			storage("directories: [{path: /home/core/.ssh, user: ▸{name: etcd}}]"), "belongs to another user")),
		"file in the folder": withKeys(fcos(
			storage("files: [{path: /home/core/.ssh/authorized_keys.d/ci, mode: ▸0600}]"), "only root may read")),
		"host key": flatcar(storage("files: [{path: /etc/ssh/ssh_host_rsa_key, mode: ▸0640}]"), "set mode: 0600"),
	})
}

func TestPassesKeysThatSSHDReads(t *testing.T) {
	const openFolder = "directories: [{path: /home/core/.ssh, mode: 0777}]"
	verifytest.PassRows(t, map[string]verifytest.Row{
		"no keys":         fcos(storage(openFolder), ""),
		"mended at boot":  withKeys(flatcar(storage(openFolder), "")),
		"keeps its owner": withKeys(fcos(storage("directories: [{path: /home/core/.ssh, mode: 0700}]"), "")),
		"root's, readable": withKeys(fcos(
			storage("files: [{path: /home/core/.ssh/authorized_keys, mode: 0644}]"), "")),
		"not strict": withKeys(fcos(storage(openFolder+
			", files: [{path: /etc/ssh/sshd_config.d/10-site.conf, contents: {inline: StrictModes no}}]"), "")),
		"public host key": fcos(storage("files: [{path: /etc/ssh/ssh_host_rsa_key.pub}]"), ""),
		"another user takes over": withKeys(fcos(
			users("{name: core, should_exist: false}, {name: me, "+keys+"}"), "")),
	})
}

func sudoers(name, rules string) string {
	return verifytest.File("/etc/sudoers.d/"+name, "contents: {inline: "+rules+"}")
}

func TestWarnsOfSudoers(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"backup's name": fcos(storage("files: [{path: ▸/etc/sudoers.d/ops~}]"), "call it ops"),
		"open to all":   fcos(storage("files: [{path: /etc/sudoers.d/ops, mode: ▸0666}]"), "use 0640"),
		"open to a group": fcos(
			storage("files: [{path: /etc/sudoers.d/ops, mode: ▸0660, group: {name: wheel}}]"), "[sudoers-ignored]"),
		"open folder":      flatcar(storage("directories: [{path: /etc/sudoers.d, mode: ▸0777}]"), "use 0750"),
		"Flatcar's is not": flatcar(verifytest.File("▸/etc/sudoers", text), "reads /usr/share/baselayout/sudoers"),
		"core by name":     withKeys(flatcar(sudoers("10-core", `▸"core ALL = (ALL:ALL) ALL\r\n"`), "[sudo-lockout]")),
	})
}

func TestPassesSudoers(t *testing.T) {
	const asks = `"%wheel ALL=(ALL) ALL\n"`
	verifytest.PassRows(t, map[string]verifytest.Row{
		"root's group writes": fcos(storage("files: [{path: /etc/sudoers.d/ops, mode: 0660}]"), ""),
		"included by name": fcos(storage("files: [{path: /etc/sudoers.d/ops.conf}, "+
			"{path: /etc/sudoers.d/all, contents: {inline: '@include ops.conf'}}]"), ""),
		"core is not used": fcos(sudoers("wheel", asks), ""),
		"core has a password": withKeys(fcos(
			users("{name: core, password_hash: abJnggxhB/yWI}")+sudoers("wheel", asks), "")),
		"core has left wheel": withKeys(flatcar(users("{name: core, groups: [docker]}")+sudoers("wheel", asks), "")),
		"a later rule": withKeys(fcos(
			sudoers("wheel", `"%wheel ALL=(ALL) ALL\ncore ALL=(ALL) NOPASSWD: ALL\n"`), "")),
		"a default": withKeys(fcos(sudoers("wheel", `"Defaults:core !authenticate\n%wheel ALL=(ALL) ALL\n"`), "")),
		"a comment": withKeys(fcos(sudoers("wheel", `"# core ALL=(ALL) ALL\n"`), "")),
		"others":    withKeys(fcos(sudoers("ops", `"%ops ALL=(ALL) ALL\n"`), "")),
	})
}
