package platform

import (
	"path"
	"slices"
	"strings"
)

// vanishing lists the trees that are mounted over after Ignition has run.
var vanishing = []string{"/run", "/tmp", "/proc", "/sys", "/dev"}

// commonUnits are shipped by both systems.
var commonUnits = []string{
	"docker.service", "docker.socket", "containerd.service", "sshd.service", "sshd@.service", "auditd.service", "dbus.service", "dbus.socket",
	"iscsi.service", "iscsid.service", "iscsid.socket", "iscsi-init.service", "iscsiuio.service", "iscsiuio.socket", "multipathd.service", "multipathd.socket",
	"rpcbind.service", "rpcbind.socket", "rpc-statd.service", "nfs-client.target", "nfs-server.service", "nfs-mountd.service", "lvm2-monitor.service",
	"fstrim.service", "fstrim.timer", "logrotate.service", "logrotate.timer", "wg-quick@.service", "polkit.service",
	"getty@.service", "serial-getty@.service", "console-getty.service", "debug-shell.service", "remote-fs.target", "remote-cryptsetup.target",
	"machines.target", "swap.target", "ctrl-alt-del.target", "reboot.target", "tmp.mount",
}

// RealPath follows the system's shipped symlinks in all of a path but its last part, as Ignition does.
func (f *Facts) RealPath(p string) string {
	for dir := path.Dir(p); len(dir) > 1; dir = path.Dir(dir) {
		if target, ok := f.Aliases[dir]; ok {
			return target + p[len(dir):]
		}
	}
	return p
}

// VanishingTree returns the tree that would hide a path once the system is up, or "".
func (f *Facts) VanishingTree(p string) string { return treeOf(f.RealPath(p), vanishing) }

// ReadOnlyTree returns the tree that keeps a path from being written, or "".
func (f *Facts) ReadOnlyTree(p string) string {
	p = f.RealPath(p)
	if tree := treeOf(p, f.ReadOnly); tree != "" || f.WritableRoot || treeOf(p, []string{"/etc", "/var"}) != "" {
		return tree
	}
	return "/"
}

func treeOf(p string, trees []string) string {
	for _, tree := range trees {
		if p == tree || strings.HasPrefix(p, tree+"/") {
			return tree
		}
	}
	return ""
}

// Ships reports whether the system has a unit of that name.
func (f *Facts) Ships(unit string) bool {
	if strings.HasPrefix(unit, "systemd-networkd") {
		return f.Network == Networkd
	}
	return strings.HasPrefix(unit, "systemd-") || slices.Contains(commonUnits, unit) || slices.Contains(f.Units, unit)
}
