package rule

// Network is one kind of rule.
var Network = &Kind{
	Name:  "network",
	Title: "The network",
}

// The rules.
var (
	NetworkFileSyntax = Network.errorRule("network-file-syntax",
		"A networkd file that cannot be read.",
		"It is ignored.")
	SysctlBreaksOverlay = Network.errorRule("sysctl-breaks-overlay",
		"A sysctl that turns forwarding off.",
		"Containers cannot reach other nodes.")
	NetworkTakesOverlay = Network.errorRule("network-takes-overlay",
		"A `.network` file that matches the overlay's interfaces.",
		"Containers are cut off.")
	RemoteWithoutNetwork = Network.warningRule("remote-without-network",
		"A download by Ignition on a node with a static address.",
		"Ignition waits for ever, unless there is DHCP.")
)
