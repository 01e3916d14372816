package platform

import (
	"maps"
	"slices"
)

// Admin is the account that both systems are logged in to.
const Admin = "core"

// AnyID stands for an ID that differs between releases.
const AnyID = -1

// Accounts are the users and groups that exist before Ignition runs. Both systems keep most of them
// under /usr, where the name service finds them but useradd, usermod and userdel do not.
// A release's packages may add more there.
type Accounts struct {
	ReadOnlyUsers, ReadOnlyGroups []string
	// WritableGroups are all that are in /etc/group, so that a user can be added to them.
	WritableGroups []string
	// UIDs and GIDs have each user and each group.
	UIDs, GIDs map[string]int
	// Homeless are the users whose homes are known to be missing while Ignition runs.
	Homeless []string
	// AdminGroups are those that Admin is in.
	AdminGroups []string
	// AdminFromIgnition tells that Admin is not in the image, but the first user of Ignition's base config.
	AdminFromIgnition bool
	// AdminGecos is the full name that the base config gives it.
	AdminGecos string
}

// withReadOnly lists the accounts that are not in /etc.
func (a Accounts) withReadOnly() Accounts {
	a.ReadOnlyUsers = namesBut(a.UIDs, []string{"root", Admin})
	a.ReadOnlyGroups = namesBut(a.GIDs, a.WritableGroups)
	return a
}

func namesBut(ids map[string]int, left []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(ids)), func(name string) bool {
		return slices.Contains(left, name)
	})
}

// Sources: baselayout's baselayout/{passwd,group}, and its scripts/flatcar-tmpfiles, which copies a few to /etc.
var flatcarAccounts = Accounts{
	UIDs: map[string]int{
		"adm": 3, "bin": 1, "core": 500, "daemon": 2, "dhcp": 224, "docker": 233, "etcd": 232, "halt": 7, "lp": 4,
		"man": 13, "messagebus": 201, "netperf": 168, "news": 9, "nobody": 65534, "ntp": 203, "operator": 11,
		"polkitd": 235, "portage": 250, "root": 0, "shutdown": 6, "sshd": 204, "sync": 5, "syslog": 202,
		"systemd-bus-proxy": 246, "systemd-journal-remote": 242, "systemd-network": 244, "systemd-resolve": 245,
		"tcpdump": 215, "tlsdate": 234, "tss": 236, "uucp": 10,
	},
	GIDs: map[string]int{
		"adm": 4, "audio": 18, "bin": 1, "cdrom": 19, "cdrw": 80, "console": 17, "core": 500, "daemon": 2,
		"dhcp": 224, "dialout": 249, "disk": 6, "docker": 233, "etcd": 232, "floppy": 11, "input": 28, "kmem": 9,
		"kvm": 78, "lock": 29, "lp": 7, "man": 15, "mem": 8, "messagebus": 201, "netperf": 168, "news": 13,
		"nobody": 65534, "nogroup": 65533, "ntp": 203, "polkitd": 235, "portage": 250, "render": 30, "root": 0,
		"sgx": 405, "sshd": 204, "sudo": 150, "sys": 3, "syslog": 202, "systemd-bus-proxy": 246,
		"systemd-journal": 248, "systemd-journal-remote": 242, "systemd-network": 244, "systemd-resolve": 245,
		"tape": 26, "tcpdump": 215, "tlsdate": 234, "tss": 252, "tty": 5, "usb": 85, "users": 100, "utmp": 406,
		"uucp": 14, "video": 27, "wheel": 10,
	},
	WritableGroups: []string{"core", "docker", "root", "sudo", "systemd-journal", "wheel"},
	AdminGroups:    []string{"docker", "systemd-journal", "wheel"},
}.withReadOnly()

// Sources: config's manifests/{passwd,group}, etc-group-members in its manifests, tests/kola/files/fcos_groups and
// 40ignition-conf/00-core.ign. Those with AnyID come with its packages: clevis, dnsmasq, moby, systemd and zincati.
var fedoraCoreOSAccounts = Accounts{
	UIDs: map[string]int{
		"adm": 3, "avahi-autoipd": 170, "bin": 1, "ceph": 167, "chrony": 994, "cockpit-ws": 988, "daemon": 2,
		"dbus": 81, "dockerroot": 997, "etcd": 998, "ftp": 14, "games": 12, "halt": 7, "kube": 996, "lp": 4,
		"mail": 8, "nfsnobody": 65534, "nobody": 99, "operator": 11, "polkitd": 999, "root": 0, "rpc": 32,
		"rpcuser": 29, "shutdown": 6, "sshd": 74, "sssd": 995, "sync": 5, "systemd-bus-proxy": 989,
		"systemd-network": 991, "systemd-resolve": 990, "systemd-timesync": 993, "tcpdump": 72, "tss": 59,

		"clevis": AnyID, "dnsmasq": AnyID, "zincati": AnyID,
	},
	GIDs: map[string]int{
		"adm": 4, "audio": 63, "avahi-autoipd": 170, "bin": 1, "cdrom": 11, "ceph": 167, "cgred": 996, "chrony": 992,
		"cockpit-ws": 987, "daemon": 2, "dbus": 81, "dialout": 18, "dip": 40, "disk": 6, "dockerroot": 986,
		"etcd": 997, "floppy": 19, "ftp": 50, "games": 20, "input": 104, "kmem": 9, "kube": 994, "lock": 54, "lp": 7,
		"mail": 12, "man": 15, "mem": 8, "nfsnobody": 65534, "nobody": 99, "polkitd": 998, "root": 0, "rpc": 32,
		"rpcuser": 29, "ssh_keys": 999, "sshd": 74, "sssd": 993, "sudo": 16, "sys": 3, "systemd-bus-proxy": 988,
		"systemd-journal": 190, "systemd-network": 990, "systemd-resolve": 989, "systemd-timesync": 991, "tape": 33,
		"tcpdump": 72, "tss": 59, "tty": 5, "users": 100, "utempter": 35, "utmp": 22, "video": 39, "wheel": 10,

		"clevis": AnyID, "dnsmasq": AnyID, "docker": AnyID, "kvm": AnyID, "render": AnyID, "sgx": AnyID,
		"zincati": AnyID,
	},
	// Their homes are in /var, of which ignition-ostree-populate-var.sh makes only the top.
	Homeless: []string{
		"adm", "avahi-autoipd", "ceph", "chrony", "dockerroot", "etcd", "ftp", "lp", "mail", "nfsnobody", "rpc",
		"rpcuser",
	},
	WritableGroups:    []string{"adm", "docker", "root", "sudo", "systemd-journal", "wheel"},
	AdminGroups:       []string{"adm", "sudo", "systemd-journal", "wheel"},
	AdminFromIgnition: true,
	AdminGecos:        "CoreOS Admin",
}.withReadOnly()
