package platform

import (
	"slices"
	"strings"
)

// commonUnits are shipped by both systems.
var commonUnits = []string{
	"docker.service", "docker.socket", "containerd.service",
	"sshd.service", "sshd@.service", "auditd.service", "dbus.service", "dbus.socket", "polkit.service",
	"iscsi.service", "iscsid.service", "iscsid.socket", "iscsi-init.service", "iscsiuio.service", "iscsiuio.socket",
	"multipathd.service", "multipathd.socket", "lvm2-monitor.service",
	"rpcbind.service", "rpcbind.socket", "rpc-statd.service",
	"nfs-client.target", "nfs-server.service", "nfs-mountd.service",
	"fstrim.service", "fstrim.timer", "logrotate.service", "logrotate.timer", "wg-quick@.service",
	"getty@.service", "serial-getty@.service", "console-getty.service", "debug-shell.service",
	"ignition-delete-config.service", "clevis-luks-askpass.path", "sssd.service", "mdmonitor.service", "sshd.socket",
	"audit-rules.service", "rpcbind.target", "chronyd.service", // on Flatcar, only some clouds' images have chronyd
}

// systemdUnits are those of systemd whose names do not start with systemd-. Source: its folder units.
var systemdUnits = []string{
	"basic.target", "boot-complete.target", "cryptsetup-pre.target", "cryptsetup.target", "ctrl-alt-del.target",
	"default.target", "emergency.service", "emergency.target", "final.target", "first-boot-complete.target",
	"getty-pre.target", "getty.target", "graphical.target", "halt.target", "hibernate.target", "hybrid-sleep.target",
	"kexec.target", "local-fs-pre.target", "local-fs.target", "machines.target", "multi-user.target",
	"network-online.target", "network-pre.target", "network.target", "nss-lookup.target", "nss-user-lookup.target",
	"paths.target", "poweroff.target", "reboot.target", "remote-cryptsetup.target", "remote-fs-pre.target",
	"remote-fs.target", "rescue.service", "rescue.target", "shutdown.target", "sleep.target", "slices.target",
	"sockets.target", "suspend.target", "swap.target", "sysinit.target", "time-set.target", "time-sync.target",
	"timers.target", "umount.target", "blockdev@.target", "autovt@.service", "kmod-static-nodes.service",
	"ldconfig.service", "modprobe@.service", "user@.service", "user-runtime-dir@.service",
	// It also has a unit for whatever is mounted.
	"-.mount", "boot.mount", "tmp.mount", "usr.mount",
}

// systemdPrefixes start the names of its other units, and of those for the kernel's file systems and for zram.
var systemdPrefixes = []string{"systemd-", "sys-", "proc-", "dev-", "run-"}

var flatcarUnits = []string{ // overlay coreos-base/coreos, app-admin/{etcd,flannel}-wrapper; init systemd/system
	"coreos-metadata.service",
	"coreos-metadata-sshkeys@.service",
	"etcd-member.service",
	"flanneld.service",
	"flannel-docker-opts.service",
	"locksmithd.service",
	"update-engine.service",
	"update-engine-stub.service",
	"update-engine-stub.timer",
	"update-ca-certificates.service",
	"ntpd.service",
	"ntpdate.service",
	"sntp.service",
	"sshkeys.service",
	"nvidia.service",
	"ensure-sysext.service",
	"iptables-restore.service",
	"iptables-store.service",
	"ip6tables-restore.service",
	"ip6tables-store.service",
	"nftables-load.service",
	"nftables-store.service",
	"amazon-ssm-agent.service",
	"waagent.service",
	"vmtoolsd.service",
	"oem-gce.service",
	"oem-cloudinit.service",
	"qemu-guest-agent.service",
	"tcsd.service",
	"tpmd.service",
	"acpid.service",
	"acpid.socket",
	"conntrackd.service",
	"nftables-restore.service",
	"clean-ca-certificates.service",
	"oem-gce-enable-oslogin.service",
	"setup-oem.service",
	"vgauthd.service",
	"hv_kvp_daemon.service",
	"hv_vss_daemon.service",
	"hv_fcopy_uio_daemon.service",
	"xenserver-pv-version.service",
	"enable-oem-cloudinit.service",
	"extend-filesystems.service",
	"flatcar-setup-environment.service",
	"issuegen.service",
	"motdgen.path",
	"motdgen.service",
	"packet-phone-home.service",
	"remount-root.service",
	"setup-nsswitch.service",
	"ssh-key-proc-cmdline.service",
	"sshd-keygen.service",
	SSHKeysUnit,
	"system-config.target",
	"user-config.target",
	"boot.automount",
	"media.mount",
	"oem.mount",
}

var fedoraCoreOSUnits = []string{ // config manifests, 40-coreos-systemd.preset
	"afterburn.service",
	"afterburn-checkin.service",
	"afterburn-sshkeys@.service",
	"afterburn-sshkeys.target",
	"chrony-wait.service",
	"NetworkManager.service",
	"NetworkManager-dispatcher.service",
	"NetworkManager-wait-online.service",
	"nmstate.service",
	"zincati.service",
	"rpm-ostreed.service",
	"rpm-ostreed-automatic.timer",
	"rpm-ostree-countme.timer",
	"rpm-ostree-countme.service",
	"bootupd.socket",
	"bootloader-update.service",
	"podman.service",
	"podman.socket",
	"podman-restart.service",
	"podman-auto-update.service",
	"podman-auto-update.timer",
	"podman-kube@.service",
	"nftables.service",
	"iptables.service",
	"ip6tables.service",
	"kdump.service",
	"irqbalance.service",
	"fwupd.service",
	"fwupd-refresh.timer",
	"dnsmasq.service",
	"stalld.service",
	"dbus-broker.service",
	"afterburn-firstboot-checkin.service",
	"coreos-check-ssh-keys.service",
	"coreos-ignition-delete-config.service",
	"coreos-ignition-firstboot-complete.service",
	"coreos-ignition-write-issues.service",
	"coreos-platform-chrony-config.service",
	"coreos-populate-lvmdevices.service",
	"coreos-printk-quiet.service",
	"console-login-helper-messages-gensnippet-os-release.service",
	"sysroot.mount",
	"var.mount",
	"coreos-update-ca-trust.service",
	"console-login-helper-messages-gensnippet-ssh-keys.service",
}

// Ships reports whether the system is known to have a unit of that name. It has more than are known.
func (f *Facts) Ships(unit string) bool {
	if strings.HasPrefix(unit, "systemd-networkd") {
		return f.Network == Networkd
	}
	return slices.ContainsFunc(systemdPrefixes, func(prefix string) bool { return strings.HasPrefix(unit, prefix) }) ||
		slices.Contains(systemdUnits, unit) || slices.Contains(commonUnits, unit) || slices.Contains(f.Units, unit)
}

// ShippedUnits returns the names that a misspelt one is compared with.
func (f *Facts) ShippedUnits() []string { return slices.Concat(systemdUnits, commonUnits, f.Units) }

// daemons are the services that people change most, of those that have one ExecStart= and are not Type=oneshot.
var daemons = []string{
	"containerd.service", "docker.service", "sshd.service", "sshd@.service", "getty@.service", "serial-getty@.service",
	"systemd-journald.service", "systemd-logind.service", "systemd-networkd.service", "systemd-resolved.service",
	"systemd-timesyncd.service", "systemd-udevd.service", "chronyd.service", "ntpd.service", "acpid.service",
	"etcd-member.service", "flanneld.service", "NetworkManager.service",
}

// ShipsDaemon reports whether a shipped service is known to take only one ExecStart=, and to have it.
func (f *Facts) ShipsDaemon(unit string) bool { return slices.Contains(daemons, unit) && f.Ships(unit) }

// Masks reports whether the system comes with a unit masked. Source: Fedora CoreOS's manifests, and its FAQ.
func (f *Facts) Masks(unit string) bool {
	return f == &fedoraCoreOS && (unit == "dnsmasq.service" || unit == "systemd-repart.service")
}

// MayShipProgram reports whether the system has its own copy of a program that nodes also get in BinDir.
// Source: overlay coreos-base/coreos, which lists cri-tools, etcd (for its clients) and jq.
func (f *Facts) MayShipProgram(name string) bool {
	return f == &flatcar && slices.Contains([]string{"crictl", "etcdctl", "etcdutl", "jq"}, name)
}

// settingsTrees hold the files from which shipped units take their variables, and those that tell of the machine.
var settingsTrees = []string{
	"/etc/sysconfig", "/etc/conf.d", "/etc/flatcar", "/etc/environment", "/etc/os-release", "/etc/locale.conf",
	"/etc/lsb-release", "/etc/machine-info", "/oem",
}

// MayShipFile reports whether a program or a file of variables may be at a path without the config's doing.
func (f *Facts) MayShipFile(path string) bool {
	realPath := f.RealPath(path)
	if strings.HasPrefix(realPath, "/usr/") {
		return !strings.HasPrefix(realPath, "/usr/local/")
	}
	return VanishingTree(realPath) != "" || treeOf(realPath, settingsTrees) != "" ||
		slices.Contains(f.Shipped, realPath)
}
