package rule

// Advice on host.firewall.
var (
	FirewallBlocksPlugin = Advice.warningRule("firewall-blocks-plugin",
		"With your own network plugin, a firewall that opens no further port to `nodes`.",
		"The plugin's tunnel or routing protocol is dropped, so pods do not reach other nodes.")
	FirewallBlocksOverlay = Advice.warningRule("firewall-blocks-overlay",
		"A firewall without `nodeNetworks`, in a cluster whose overlay may run on another interface than `link`.",
		"The overlay's packets come from addresses that do not count as nodes, and are dropped.")
	FirewallBlocksEndpoint = Advice.warningRule("firewall-blocks-endpoint",
		"A `kubernetes.endpoint` whose address the control plane's firewall does not admit.",
		"The load balancer finds no API server, unless it connects from another address.")
	FirewallExposesOverlay = Advice.warningRule("firewall-exposes-overlay",
		"A firewall that opens VXLAN's port to everyone.",
		"Anyone can send packets to every pod, and to each node as a pod.")
)
