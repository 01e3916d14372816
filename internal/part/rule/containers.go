package rule

// Containers is one kind of rule.
var Containers = &Kind{
	Name:  "containers",
	Title: "containerd and Docker",
	About: "These rules read containerd's `config.toml` with the files that it imports, each `hosts.toml`, " +
		"and Docker's `daemon.json` and unit. They are tested against containerd 1.7 and 2.1, and dockerd 28. " +
		"Flatcar LTS and releases of Flatcar before 4284 are taken to have containerd 1.7, and all others 2. " +
		"The rules cannot see a file that Ignition downloads or that a program adds at run time, " +
		"nor the keys of containerd's plugins other than CRI.",
}

// The rules of containerd's files.
var (
	ContainerdSyntax = Containers.errorRule("containerd-syntax",
		"A `config.toml` or a drop-in that is not TOML. It is a warning for containerd 1.7, whose parser is laxer.",
		"containerd does not start.")
	ContainerdType = Containers.errorRule("containerd-type",
		"A value of the wrong type, such as `\"true\"` in quotes, or a duration with no unit.",
		"containerd or its CRI plugin does not start.")
	ContainerdVersion = Containers.errorRule("containerd-version",
		"A `config.toml` of a version that the node's containerd cannot read, "+
			"or that names a plugin as another version does.",
		"containerd does not start. Where it only ignores the plugin's table, this is a warning.")
	ContainerdIgnoredKey = Containers.warningRule("containerd-ignored-key",
		"A key that is misspelt, is in the wrong table, or that the node's containerd does not have.",
		"The setting has no effect.")
	ContainerdUnreadFile = Containers.warningRule("containerd-unread-file",
		"A drop-in that no import matches, or a unit that starts containerd with another file than `config.toml`.",
		"The file's settings have no effect.")
	ContainerdMissingImport = Containers.warningRule("containerd-missing-import",
		"An import of a file in `/etc/containerd` that nothing writes.",
		"containerd does not start.")
	ContainerdUnmerged = Containers.warningRule("containerd-unmerged",
		"A drop-in that is a link or a download, which keeps parbake from merging any. "+
			"It is a note if none of the others needs the merge.",
		"A drop-in with a key of the CRI plugin on containerd 1.7, or of version 3 on 2.1, erases parbake's settings.")
)

// The rules of what the kubelet needs from containerd.
var (
	ContainerdCRIOff = Containers.errorRule("containerd-cri-off",
		"A CRI plugin in `disabled_plugins`, as in the `config.toml` of Docker's packages.",
		"The kubelet finds no runtime.")
	ContainerdConflict = Containers.errorRule("containerd-conflict",
		"`registry.mirrors` beside `config_path`. On containerd 1.7, also a registry's `tls` beside it, "+
			"and `systemd_cgroup`.",
		"The CRI plugin does not load, and the kubelet finds no runtime.")
	ContainerdRuntime = Containers.errorRule("containerd-runtime",
		"A default runtime that is not defined, or a runtime with no `runtime_type`.",
		"The CRI plugin does not load, or no pod starts. For a runtime other than the default this is a warning.")
	ContainerdCgroupDriver = Containers.warningRule("containerd-cgroup-driver",
		"A runtime of runc's type without `SystemdCgroup = true`.",
		"Containers get cgroups that systemd does not know of, which is not what the kubelet is set up for.")
	ContainerdSocket = Containers.warningRule("containerd-socket",
		"A `grpc.address` that is not the kubelet's endpoint.",
		"The kubelet finds no runtime.")
)

// The rules of registries.
var (
	RegistryHosts = Containers.warningRule("registry-hosts",
		"A `hosts.toml` that containerd cannot read, or that has another name.",
		"containerd ignores the whole file, and pulls from the registry itself.")
	RegistrySettingsLost = Containers.warningRule("registry-settings-lost",
		"A config whose `config_path` leaves out the files in `certs.d`, or a `config.toml` that replaces the logins.",
		"containerd pulls without the mirrors, CAs or logins.")
	RegistrySharedLogin = Containers.warningRule("registry-shared-login",
		"Two registries with different logins for one mirror host. It is a note for containerd.",
		"Docker keeps one login. containerd sends each, which fails if the mirror takes only tokens.")
)

// The rules of Docker.
var (
	DockerBridge = Containers.errorRule("docker-bridge",
		"A drop-in or a key that loses or contradicts flannel's `--bip` and `--mtu`.",
		"dockerd does not start, or its containers are not on the overlay.")
	DockerSyntax = Containers.errorRule("docker-syntax",
		"A `daemon.json` that is not a JSON object.",
		"dockerd does not start.")
	DockerType = Containers.errorRule("docker-type",
		"A value of the wrong type in `daemon.json`, such as a number in `log-opts`.",
		"dockerd does not start.")
	DockerUnknownKey = Containers.warningRule("docker-unknown-key",
		"A key in `daemon.json` that is nearly one of Docker's, or that Docker has removed.",
		"dockerd does not start, or ignores the key.")
	DockerRepeatedFlag = Containers.errorRule("docker-repeated-flag",
		"A key in `daemon.json` that dockerd also gets as a flag.",
		"dockerd does not start.")
	DockerLiveRestore = Containers.warningRule("docker-live-restore",
		"`live-restore` in `daemon.json`.",
		"Docker keeps its old subnet when the lease changes.")
)
