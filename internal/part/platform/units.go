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
	"remote-fs.target", "remote-cryptsetup.target", "machines.target", "swap.target",
	"ctrl-alt-del.target", "reboot.target", "tmp.mount",
}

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
	"sshd.socket",
	"sshkeys.service",
	"nvidia.service",
	"ensure-sysext.service",
	"iptables-restore.service",
	"iptables-store.service",
	"ip6tables-restore.service",
	"ip6tables-store.service",
	"nftables-load.service",
	"nftables-store.service",
	"audit-rules.service",
	"amazon-ssm-agent.service",
	"waagent.service",
	"vmtoolsd.service",
	"oem-gce.service",
	"oem-cloudinit.service",
	"qemu-guest-agent.service",
	"tcsd.service",
	"mdmonitor.service",
}

var fedoraCoreOSUnits = []string{ // config manifests, 40-coreos-systemd.preset
	"afterburn.service",
	"afterburn-checkin.service",
	"afterburn-sshkeys@.service",
	"afterburn-sshkeys.target",
	"chronyd.service",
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
	"sshd.socket",
	"sssd.service",
	"mdmonitor.service",
	"coreos-update-ca-trust.service",
	"console-login-helper-messages-gensnippet-ssh-keys.service",
}

// Ships reports whether the system has a unit of that name.
func (f *Facts) Ships(unit string) bool {
	if strings.HasPrefix(unit, "systemd-networkd") {
		return f.Network == Networkd
	}
	return strings.HasPrefix(unit, "systemd-") || slices.Contains(commonUnits, unit) || slices.Contains(f.Units, unit)
}
