package rule

// Network is the rules about a node's links, its names, and what Ignition downloads before either exists.
var Network = &Kind{
	Name:  "network",
	Title: "The network",
	About: "Flatcar's links belong to systemd-networkd, and those of Fedora CoreOS to NetworkManager. " +
		"Each rule is tested by booting its mistake on the stand-in, with the real daemon, Ignition and kernel. " +
		"parbake cannot see your switch, your DHCP or DNS server, or the name of a NIC that it knows only by its " +
		"MAC address, so most of these rules are warnings. " +
		"It does not check each key of a daemon's files, nor the text of a file that Ignition downloads.",
}

// The network daemon.
var (
	NetworkDaemonOff = Network.errorRule("network-daemon-off",
		"A mask on the system's network daemon, or `enabled: false` on both NetworkManager and its wait-online unit. "+
			"It is a warning if a snippet brings a service of its own, which may set up the links.",
		"The node has no address.")
	NetworkOtherDaemon = Network.warningRule("network-other-daemon",
		"A file for a network daemon that the system does not run: networkd's on Fedora CoreOS, "+
			"NetworkManager's on Flatcar, and ifcfg, netplan or ifupdown files on both.",
		"Nothing reads it.")
	NetworkDHCPOff = Network.warningRule("network-dhcp-off",
		"`no-auto-default=*`, or a mask on `zz-default.network`, on a node that has no other settings for its NIC.",
		"The node has no address.")
	NetworkFileName = Network.warningRule("network-file-name",
		"A file of the network daemon with a name or in a folder that the daemon does not read.",
		"It is ignored.")
	NetworkFileSyntax = Network.warningRule("network-file-syntax",
		"A line of a networkd file or a keyfile that is neither a section, a setting in one, nor a comment.",
		"The daemon ignores the line or the whole file.")
	NetworkTakesLink = Network.warningRule("network-takes-link",
		"A `.network` file or a keyfile that competes with parbake's own for the node's link.",
		"The link loses the addresses, routes and MTU of the cluster file.")
)

// systemd-networkd.
var (
	NetworkdUnreadable = Network.warningRule("networkd-unreadable",
		"A networkd file that the user `systemd-network` may not read.",
		"It is ignored.")
	NetworkdNoMatch = Network.warningRule("networkd-no-match",
		"A `.network` file with no condition in `[Match]`.",
		"It is ignored.")
	NetworkdShadowed = Network.warningRule("networkd-shadowed",
		"A `.network` file for the node's link that sorts after parbake's own.",
		"It is ignored, since a link gets only the first file that matches.")
	NetworkdTakesOverlay = Network.warningRule("networkd-takes-overlay",
		"A `.network` file that matches the overlay's links, and sorts before the one that excludes them.",
		"networkd removes their addresses and takes them out of their bridge, at the latest when it restarts.")
)

// NetworkManager.
var (
	NetworkManagerConfig = Network.errorRule("networkmanager-config",
		"A file of NetworkManager's own settings that it cannot parse.",
		"NetworkManager exits, and the node has no address.")
	KeyfileInsecure = Network.warningRule("keyfile-insecure",
		"A keyfile that is not root's alone. The default mode, 0644, is one such.",
		"NetworkManager ignores it.")
	KeyfileInvalid = Network.warningRule("keyfile-invalid",
		"A keyfile with no type, with an unknown type or method, with a malformed UUID, "+
			"or with `method=manual` and no address.",
		"NetworkManager ignores it.")
)

// Names.
var (
	HostsReplaced = Network.warningRule("hosts-replaced",
		"An `/etc/hosts` that replaces parbake's, and lacks one of its names.",
		"The name no longer resolves. If it is that of the control plane, the kubelet cannot register.")
	HostnameOfPool = Network.warningRule("hostname-of-pool",
		"An `/etc/hostname` for a pool of several Kubernetes nodes.",
		"All of its machines register as the same node.")
	ResolverReplaced = Network.warningRule("resolver-replaced",
		"An `/etc/resolv.conf` that replaces parbake's, and has none of its name servers.",
		"Programs that read the file, such as containerd and the kubelet, ask other servers than the cluster file's.")
	ResolverLoop = Network.warningRule("resolver-loop",
		"A loopback name server in an `/etc/resolv.conf` that pods inherit.",
		"CoreDNS forwards to itself, and exits.")
)

// Ignition's downloads.
var (
	RemoteWithoutNetwork = Network.warningRule("remote-without-network",
		"A remote file, config, CA, LUKS key or Tang server on a node with a static address, a VLAN or an LACP bond, "+
			"and no `ip=` kernel argument.",
		"Ignition runs before the node's link is set up. Without DHCP on a plain port, the boot never ends.")
	RemoteWithoutProxy = Network.warningRule("remote-without-proxy",
		"A download by Ignition from a host that the node reaches through `host.proxy`, with no `ignition.proxy`.",
		"Ignition connects directly. If the site does not allow that, the boot never ends.")
)

// The kernel.
var (
	IPv6Disabled = Network.errorRule("ipv6-disabled",
		"A kernel argument or a sysctl that turns IPv6 off on a node that uses it. "+
			"It is a warning if the overlay can do without.",
		"The node or its overlay cannot have an IPv6 address.")
	ModuleBlocked = Network.warningRule("module-blocked",
		"A file in `modprobe.d` or a kernel argument that blocks a module that containers need.",
		"The module is not loaded, and flanneld or the container runtime fails.")
	SysctlBreaksOverlay = Network.warningRule("sysctl-breaks-overlay",
		"A sysctl that turns forwarding or bridge filtering off, in a file that wins over parbake's.",
		"Containers are cut off. A runtime may turn forwarding on again, until the sysctls are next applied.")
	SysctlTooEarly = Network.warningRule("sysctl-too-early",
		"A sysctl to which parbake's file, `90-parbake.conf`, later gives another value.",
		"It has no effect.")
)
