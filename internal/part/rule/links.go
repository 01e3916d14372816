package rule

// Advice on a node's further links.
var (
	LinkMTUDiffers = Advice.warningRule("link-mtu-differs",
		"Further links in one subnet with different MTUs.",
		"Large packets between the nodes are lost.")
	LinkWithoutAddress = Advice.warningRule("link-without-address",
		"A further link with neither `ip` nor `dhcp`, on which another node has a static address.",
		"The link has no address, unless that network has DHCP.")
	LinkTakesClusterTraffic = Advice.warningRule("link-takes-cluster-traffic",
		"A further link whose subnet or route holds another node's `ip`, or that `flannel.interfaceRegex` matches.",
		"The cluster's own traffic leaves by that link.")
)
