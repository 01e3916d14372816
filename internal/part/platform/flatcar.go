package platform

// Sources: github.com/flatcar/scripts (below, "overlay" is its coreos-overlay),
// github.com/flatcar/init, github.com/flatcar/baselayout and flatcar.org/docs.
var flatcar = Facts{
	Title:         "Flatcar",
	ButaneVariant: "flatcar",
	ButaneVersion: "1.1.0", // butane docs/specs.md

	BinDir: "/opt/bin", // baselayout tmpfiles.d/baselayout.conf

	RootGrowthUnit: "extend-filesystems.service", // init systemd/system/extend-filesystems.service

	ReadOnly:     []string{"/usr"},
	WritableRoot: true, // scripts build_library/disk_layout.json
	Aliases: map[string]string{
		"/bin":           "/usr/bin",
		"/sbin":          "/usr/sbin",
		"/lib":           "/usr/lib",
		"/lib64":         "/usr/lib64",
		"/var/run":       "/run",
		"/var/lock":      "/run/lock",
		"/usr/share/oem": "/oem",
		"/etc/coreos":    "/etc/flatcar", // baselayout tmpfiles.d/baselayout-etc.conf
		// overlay coreos-base/misc-files
		"/usr/libexec/kubernetes/kubelet-plugins/volume/exec": "/var/kubernetes/kubelet-plugins/volume/exec",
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
	// scripts build_library/build_image_util.sh, which runs systemd-tmpfiles before it copies /etc there
	PristineEtc:     "/usr/share/flatcar/etc",
	FullDirectories: []string{"/etc/ssl/certs"}, // docs: adding-certificate-authorities
	// baselayout tmpfiles.d/baselayout{,-etc,-home}.conf
	EmptyDirectories: []string{"/etc/sudoers.d", "/home/core/.ssh", "/media", "/mnt", "/opt/bin", "/root", "/var/log"},
	// github.com/flatcar/bootengine 99setup-root/initrd-setup-root
	Mounts: []string{"/usr", "/etc", "/oem"},

	Units:    flatcarUnits,
	Accounts: flatcarAccounts,
	Logins: Logins{
		MergesKeys:   true,                                      // see SSHKeysUnit
		Mended:       []string{"/home/core", "/home/core/.ssh"}, // baselayout tmpfiles.d/baselayout-home.conf
		Sudoers:      "/usr/share/baselayout/sudoers",           // baselayout baselayout/sudo.conf
		AdminSudoers: "/usr/share/baselayout/sudoers",
	},

	Network:      Networkd,
	DHCPNetworks: []string{"yy-pxe.network", "yy-vmware.network", "zz-default.network"}, // init systemd/network
	// overlay coreos-base/oem-gce. The unit of that name in oem-ami leaves /etc/hosts alone.
	HostsLinker: HostsLinker{Unit: "setup-oem.service", Target: "/usr/share/gce/hosts"},
	TimeConfigs: []TimeConfig{
		// docs: configuring-date-and-timezone
		{Service: Timesyncd, Path: "/etc/systemd/timesyncd.conf.d/parbake.conf"},
		{Service: NTPD, Path: "/etc/ntp.conf"},             // overlay coreos-base/oem-{ami,gce}
		{Service: Chrony, Path: "/etc/chrony/chrony.conf"}, // overlay coreos-base/oem-azure
	},
	// docs: selinux
	SELinuxMode:   "permissive",
	SELinuxPolicy: "mcs",
	// docs: adding-certificate-authorities
	CADir:    "/etc/ssl/certs",
	UpdateCA: "/usr/sbin/update-ca-certificates",
	// docs: update-strategies
	NoUpdates:    File{Path: "/etc/flatcar/update.conf", Contents: "SERVER=disabled\nREBOOT_STRATEGY=off\n"},
	UpdateAgents: []string{"update-engine.service", "locksmithd.service"},
	Updaters:     []string{"update-engine.service"},
	LiveMark:     "/usr/.noupdate", // scripts build_library/vm_image_util.sh

	Dockerd: []string{ // overlay coreos/sysext/docker
		"/usr/bin/dockerd", "--host=fd://", "--containerd=/var/run/docker/libcontainerd/docker-containerd.sock",
		"$DOCKER_SELINUX", "$DOCKER_OPTS", "$DOCKER_CGROUPS",
	},
	DockerdEnvironment:       []string{"DOCKER_SELINUX=--selinux-enabled=true"},
	ContainerdConfigVariable: "CONTAINERD_CONFIG", // overlay coreos/sysext/containerd
}
