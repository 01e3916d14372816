package platform

import "strings"

// Accounts are the users and groups that exist before Ignition runs. Both systems keep most of them
// under /usr, where the name service finds them but useradd, usermod and userdel do not.
type Accounts struct {
	ReadOnlyUsers, ReadOnlyGroups []string
	// WritableGroups are in /etc/group, so that a user can be added to them.
	WritableGroups []string
}

// Sources: baselayout's baselayout/{passwd,group}, and its scripts/flatcar-tmpfiles, which copies a few to /etc.
var flatcarAccounts = Accounts{
	ReadOnlyUsers: strings.Fields(`
		adm bin daemon dhcp docker etcd halt lp man messagebus netperf news nobody ntp operator polkitd portage
		shutdown sshd sync syslog systemd-bus-proxy systemd-journal-remote systemd-network systemd-resolve
		tcpdump tlsdate tss uucp`),
	ReadOnlyGroups: strings.Fields(`
		adm audio bin cdrom cdrw console daemon dhcp dialout disk etcd floppy input kmem kvm lock lp man mem
		messagebus netperf news nobody nogroup ntp polkitd portage render sgx sshd sys syslog systemd-bus-proxy
		systemd-journal-remote systemd-network systemd-resolve tape tcpdump tlsdate tss tty usb users utmp uucp
		video`),
	WritableGroups: []string{"core", "docker", "root", "sudo", "systemd-journal", "wheel"},
}

// Sources: config's manifests/{passwd,group}, and etc-group-members in its manifests; docs: authentication.
var fedoraCoreOSAccounts = Accounts{
	ReadOnlyUsers: strings.Fields(`
		adm avahi-autoipd bin ceph chrony cockpit-ws daemon dbus dockerroot etcd ftp games halt kube lp mail
		nfsnobody nobody operator polkitd rpc rpcuser shutdown sshd sssd sync systemd-bus-proxy systemd-network
		systemd-resolve systemd-timesync tcpdump`),
	ReadOnlyGroups: strings.Fields(`
		audio avahi-autoipd bin cdrom ceph cgred chrony cockpit-ws daemon dialout dip disk dockerroot etcd floppy
		ftp games input kmem kube lock lp mail man mem nfsnobody nobody polkitd rpcuser ssh_keys sssd sys
		systemd-bus-proxy systemd-network systemd-resolve systemd-timesync tape tcpdump tty users video`),
	WritableGroups: []string{"adm", "docker", "root", "sudo", "systemd-journal", "wheel"},
}
