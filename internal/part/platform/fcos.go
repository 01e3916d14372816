package platform

// Sources: github.com/coreos/fedora-coreos-config ("config") and docs.fedoraproject.org/en-US/fedora-coreos.
var fedoraCoreOS = Facts{
	Title:         "Fedora CoreOS",
	ButaneVariant: "fcos",
	ButaneVersion: "1.5.0", // butane docs/specs.md

	BinDir: "/usr/local/bin",
	// docs: storage, composefs. While Ignition writes, /boot is an empty folder of the read-only root.
	ReadOnly: []string{"/usr", "/sysroot", "/ostree", "/boot"},
	Aliases: map[string]string{ // config 40ignition-ostree/ignition-ostree-populate-var.sh
		"/bin":       "/usr/bin",
		"/sbin":      "/usr/sbin",
		"/lib":       "/usr/lib",
		"/lib64":     "/usr/lib64",
		"/var/run":   "/run",
		"/var/lock":  "/run/lock",
		"/usr/local": "/var/usrlocal",
		"/opt":       "/var/opt",
		"/home":      "/var/home",
		"/root":      "/var/roothome",
		"/srv":       "/var/srv",
		"/mnt":       "/var/mnt",
		"/media":     "/run/media",
	},
	Shipped: []string{
		"/etc/hosts", "/etc/containerd/config.toml", "/etc/selinux/config",
		"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow",
		"/etc/chrony.conf", "/etc/sysconfig/chronyd", // config overlay.d/20platform-chrony
		"/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/40-disable-passwords.conf", // docs: authentication
		"/etc/sudoers", "/etc/sudoers.d/coreos-sudo-group", // config overlay.d/05core
	},
	ShippedLinks:    []string{"/etc/resolv.conf", "/etc/os-release"},
	PristineEtc:     "/usr/etc", // docs: selinux
	FullDirectories: []string{"/etc/pki/ca-trust"},
	EmptyDirectories: []string{ // config 40ignition-ostree/ignition-ostree-populate-var.sh
		"/var/home", "/var/lib", "/var/log", "/var/mnt", "/var/opt", "/var/roothome", "/var/srv", "/var/usrlocal",
	},
	Mounts: []string{"/etc", "/var"}, // docs: storage

	Units:      fedoraCoreOSUnits,
	FullPreset: true, // fedoraproject.org/wiki/Changes/Preset_All_Systemd_Units_on_First_Boot; systemd#15205
	Accounts:   fedoraCoreOSAccounts,
	// docs: authentication; config overlay.d/05core
	Logins: Logins{Sudoers: "/etc/sudoers", AdminSudoers: "/etc/sudoers.d/coreos-sudo-group"},

	Network:     NM,
	TimeConfigs: []TimeConfig{{Service: Chrony, Path: "/etc/chrony.conf"}}, // config overlay.d/20platform-chrony
	// docs: selinux
	SELinuxMode:   "enforcing",
	SELinuxPolicy: "targeted",

	CADir:    "/etc/pki/ca-trust/source/anchors",
	UpdateCA: "/usr/bin/update-ca-trust",
	// docs: auto-updates
	NoUpdates:    File{Path: "/etc/zincati/config.d/90-parbake.toml", Contents: "[updates]\nenabled = false\n"},
	UpdateAgents: []string{"zincati.service"},
	// config 35coreos-live/live-generator
	LiveMark: "/run/ostree-live",
	// config image-base.yaml
	KernelArguments: []string{"mitigations=auto,nosmt"},
	// docs: proxy
	Updaters: []string{"zincati.service", "rpm-ostreed.service", "rpm-ostree-countme.service"},

	// Fedora's moby-engine package, as users' reports quote it. Its unit reads no variable.
	Dockerd: []string{
		"/usr/bin/dockerd", "--host=fd://", "--containerd=/run/containerd/containerd.sock", "--selinux-enabled",
		"--userland-proxy-path=/usr/bin/docker-proxy", "--init-path=/usr/bin/tini-static",
	},
}
