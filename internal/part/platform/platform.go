// Package platform is the one table of what differs between Flatcar and Fedora
// CoreOS. Each fact names the public source that it was read from.
package platform

// NetworkManager is the service that configures a system's links.
type NetworkManager int

// The network managers.
const (
	Networkd NetworkManager = iota
	NM
)

// TimeService is a service that sets the clock.
type TimeService string

// The time services.
const (
	Timesyncd TimeService = "systemd-timesyncd"
	Chrony    TimeService = "chronyd"
	NTPD      TimeService = "ntpd"
)

// TimeConfig is the file from which a time service takes its servers.
type TimeConfig struct {
	Service TimeService
	Path    string
}

// HostsLinker is a unit that, on some platform, replaces /etc/hosts with a link to Target at each boot.
type HostsLinker struct{ Unit, Target string }

// File is a file with fixed contents.
type File struct{ Path, Contents string }

// Facts describes one operating system.
type Facts struct {
	Title string
	// ButaneVariant and ButaneVersion give Ignition spec 3.4.0.
	ButaneVariant, ButaneVersion string

	// BinDir is writable, and may hold programs that units run.
	BinDir string
	// ReadOnly lists the trees that cannot be written, once Aliases are followed.
	ReadOnly []string
	// WritableRoot tells whether new top-level directories can be made.
	WritableRoot bool
	// Aliases are the shipped symlinks to directories.
	Aliases map[string]string
	// Shipped lists files that already exist when Ignition runs; ShippedLinks those that are symlinks.
	Shipped, ShippedLinks []string
	// Units lists the shipped units that a config may enable or disable, besides those of every systemd.
	Units []string
	// FullPreset tells whether the first boot also deletes the links to each unit that no preset enables.
	FullPreset bool
	Accounts   Accounts

	Network NetworkManager
	// DHCPNetworks names the shipped networkd files that run DHCP on any card.
	DHCPNetworks []string
	HostsLinker  HostsLinker
	// TimeConfigs has an entry for each time service that one of the system's images runs.
	TimeConfigs []TimeConfig
	// SELinuxMode and SELinuxPolicy are the system's defaults.
	SELinuxMode   string
	SELinuxPolicy string
	// CADir holds extra authorities, which UpdateCA adds to the trust store.
	CADir, UpdateCA string
	// NoUpdates stops the system from updating and rebooting by itself.
	NoUpdates File
	// Updaters are the units that reach the vendor's servers.
	Updaters []string

	// Dockerd is the shipped unit's command, without any option of the default bridge.
	Dockerd []string
	// DockerdOptions are the daemon.json keys that this command also sets.
	DockerdOptions []string
	// ContainerdConfigVariable, if set, is how the shipped unit is told of /etc/containerd/config.toml.
	ContainerdConfigVariable string
}

// SSHKeysUnit merges the keys that Ignition wrote into authorized_keys, the only file that Flatcar's sshd reads.
// Its two ExecCondition lines ask for a user config and for the first boot. Source: github.com/flatcar/init.
const SSHKeysUnit = "update-ssh-keys-after-ignition.service"

// Of returns the facts of the system that a cluster file calls flatcar or fcos.
func Of[OS ~string](os OS) *Facts {
	if os == "fcos" {
		return &fedoraCoreOS
	}
	return &flatcar
}

// Sources: github.com/flatcar/scripts (below, "overlay" is its coreos-overlay),
// github.com/flatcar/init, github.com/flatcar/baselayout and flatcar.org/docs.
var flatcar = Facts{
	Title:         "Flatcar",
	ButaneVariant: "flatcar", ButaneVersion: "1.1.0", // butane docs/specs.md

	BinDir:       "/opt/bin", // baselayout tmpfiles.d/baselayout.conf
	ReadOnly:     []string{"/usr"},
	WritableRoot: true, // scripts build_library/disk_layout.json
	Aliases: map[string]string{
		"/bin": "/usr/bin", "/sbin": "/usr/sbin", "/lib": "/usr/lib", "/lib64": "/usr/lib64", "/var/run": "/run", "/var/lock": "/run/lock",
		"/usr/share/oem": "/oem",
		"/etc/coreos":    "/etc/flatcar", // baselayout tmpfiles.d/baselayout-etc.conf
		"/usr/libexec/kubernetes/kubelet-plugins/volume/exec": "/var/kubernetes/kubelet-plugins/volume/exec", // overlay coreos-base/misc-files
	},
	Shipped: []string{
		"/etc/hosts",                                               // baselayout tmpfiles.d/baselayout-hosts.conf
		"/etc/flatcar/update.conf",                                 // init configs/tmpfiles.d
		"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", // baselayout scripts/flatcar-tmpfiles
		// overlay coreos-base/misc-files
		"/etc/selinux/config", "/etc/ntp.conf", "/etc/bash/bashrc", "/etc/audit/auditd.conf",
		"/etc/audit/rules.d/00-clear.rules", "/etc/audit/rules.d/80-selinux.rules",
		"/etc/audit/rules.d/99-default.rules",
		"/etc/ssh/sshd_config.d/50-flatcar-sshd.conf", "/etc/ssh/ssh_config.d/50-flatcar-ssh.conf",
		"/etc/ssh/sshd_config", "/etc/ssh/ssh_config", // scripts portage-stable/net-misc/openssh
	},
	ShippedLinks: []string{
		"/etc/resolv.conf", "/etc/os-release", // overlay coreos/user-patches/sys-apps/systemd
		"/etc/issue", // init configs/tmpfiles.d
		// baselayout tmpfiles.d/baselayout-etc.conf
		"/etc/inputrc", "/etc/lsb-release", "/etc/motd", "/etc/nsswitch.conf", "/etc/profile",
		"/etc/profile.d/flatcar-profile.sh", "/etc/shells", "/etc/sudo.conf", "/etc/vim/vimrc",
	},
	Units: []string{ // overlay coreos-base/coreos, app-admin/{etcd,flannel}-wrapper; init systemd/system
		"coreos-metadata.service", "coreos-metadata-sshkeys@.service", "etcd-member.service", "flanneld.service", "flannel-docker-opts.service",
		"locksmithd.service", "update-engine.service", "update-engine-stub.service", "update-engine-stub.timer", "update-ca-certificates.service",
		"ntpd.service", "ntpdate.service", "sntp.service", "sshd.socket", "sshkeys.service", "nvidia.service", "ensure-sysext.service",
		"iptables-restore.service", "iptables-store.service", "ip6tables-restore.service", "ip6tables-store.service",
		"nftables-load.service", "nftables-store.service", "audit-rules.service", "amazon-ssm-agent.service", "waagent.service", "vmtoolsd.service",
		"oem-gce.service", "oem-cloudinit.service", "qemu-guest-agent.service", "tcsd.service", "mdmonitor.service",
	},
	Accounts: flatcarAccounts,

	Network:      Networkd,
	DHCPNetworks: []string{"yy-pxe.network", "yy-vmware.network", "zz-default.network"}, // init systemd/network
	// overlay coreos-base/oem-gce. The unit of that name in oem-ami leaves /etc/hosts alone.
	HostsLinker: HostsLinker{"setup-oem.service", "/usr/share/gce/hosts"},
	TimeConfigs: []TimeConfig{
		{Timesyncd, "/etc/systemd/timesyncd.conf.d/parbake.conf"}, // docs: configuring-date-and-timezone
		{NTPD, "/etc/ntp.conf"},                                   // overlay coreos-base/oem-{ami,gce}
		{Chrony, "/etc/chrony/chrony.conf"},                       // overlay coreos-base/oem-azure
	},
	SELinuxMode: "permissive", SELinuxPolicy: "mcs", // docs: selinux
	CADir: "/etc/ssl/certs", UpdateCA: "/usr/sbin/update-ca-certificates", // docs: adding-certificate-authorities
	NoUpdates: File{"/etc/flatcar/update.conf", "SERVER=disabled\nREBOOT_STRATEGY=off\n"}, // docs: update-strategies
	Updaters:  []string{"update-engine.service"},                                          // docs: update-strategies

	Dockerd: []string{ // overlay coreos/sysext/docker
		"/usr/bin/dockerd", "--host=fd://", "--containerd=/var/run/docker/libcontainerd/docker-containerd.sock",
		"$DOCKER_SELINUX", "$DOCKER_OPTS", "$DOCKER_CGROUPS",
	},
	DockerdOptions:           []string{"hosts", "containerd", "selinux-enabled"},
	ContainerdConfigVariable: "CONTAINERD_CONFIG", // overlay coreos/sysext/containerd
}

// Sources: github.com/coreos/fedora-coreos-config ("config") and docs.fedoraproject.org/en-US/fedora-coreos.
var fedoraCoreOS = Facts{
	Title:         "Fedora CoreOS",
	ButaneVariant: "fcos", ButaneVersion: "1.5.0", // butane docs/specs.md

	BinDir: "/usr/local/bin",
	// docs: storage, composefs. While Ignition writes, /boot is an empty folder of the read-only root.
	ReadOnly: []string{"/usr", "/sysroot", "/ostree", "/boot"},
	Aliases: map[string]string{ // config 40ignition-ostree/ignition-ostree-populate-var.sh
		"/bin": "/usr/bin", "/sbin": "/usr/sbin", "/lib": "/usr/lib", "/lib64": "/usr/lib64", "/var/run": "/run", "/var/lock": "/run/lock",
		"/usr/local": "/var/usrlocal", "/opt": "/var/opt", "/home": "/var/home", "/root": "/var/roothome",
		"/srv": "/var/srv", "/mnt": "/var/mnt", "/media": "/run/media",
	},
	Shipped: []string{
		"/etc/hosts", "/etc/containerd/config.toml", "/etc/selinux/config",
		"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow",
		"/etc/chrony.conf", "/etc/sysconfig/chronyd", // config overlay.d/20platform-chrony
		"/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/40-disable-passwords.conf", // docs: authentication
		"/etc/sudoers.d/coreos-sudo-group", // config overlay.d/05core
	},
	ShippedLinks: []string{"/etc/resolv.conf", "/etc/os-release"},
	Units: []string{ // config manifests, 40-coreos-systemd.preset
		"afterburn.service", "afterburn-checkin.service", "afterburn-sshkeys@.service", "afterburn-sshkeys.target", "chronyd.service", "chrony-wait.service",
		"NetworkManager.service", "NetworkManager-dispatcher.service", "NetworkManager-wait-online.service", "nmstate.service", "zincati.service",
		"rpm-ostreed.service", "rpm-ostreed-automatic.timer", "rpm-ostree-countme.timer", "rpm-ostree-countme.service", "bootupd.socket", "bootloader-update.service",
		"podman.service", "podman.socket", "podman-restart.service", "podman-auto-update.service", "podman-auto-update.timer", "podman-kube@.service",
		"nftables.service", "iptables.service", "ip6tables.service", "kdump.service", "irqbalance.service", "fwupd.service", "fwupd-refresh.timer",
		"sshd.socket", "sssd.service", "mdmonitor.service", "coreos-update-ca-trust.service", "console-login-helper-messages-gensnippet-ssh-keys.service",
	},
	FullPreset: true, // fedoraproject.org/wiki/Changes/Preset_All_Systemd_Units_on_First_Boot; systemd#15205
	Accounts:   fedoraCoreOSAccounts,

	Network:     NM,
	TimeConfigs: []TimeConfig{{Chrony, "/etc/chrony.conf"}}, // config overlay.d/20platform-chrony
	SELinuxMode: "enforcing", SELinuxPolicy: "targeted",     // docs: selinux
	CADir: "/etc/pki/ca-trust/source/anchors", UpdateCA: "/usr/bin/update-ca-trust",
	NoUpdates: File{"/etc/zincati/config.d/90-parbake.toml", "[updates]\nenabled = false\n"},    // docs: auto-updates
	Updaters:  []string{"zincati.service", "rpm-ostreed.service", "rpm-ostree-countme.service"}, // docs: proxy

	// Fedora's moby-engine package, as users' reports quote it. Its unit reads no variable.
	Dockerd: []string{
		"/usr/bin/dockerd", "--host=fd://", "--containerd=/run/containerd/containerd.sock", "--selinux-enabled",
		"--userland-proxy-path=/usr/bin/docker-proxy", "--init-path=/usr/bin/tini-static",
	},
	DockerdOptions: []string{"hosts", "containerd", "selinux-enabled", "userland-proxy-path", "init-path"},
}
