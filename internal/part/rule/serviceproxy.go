package rule

// Advice on a cluster without kube-proxy.
var (
	NoServiceProxy = Advice.warningRule("no-service-proxy",
		"`proxyMode: none` with your own network plugin, and no manifest that could replace kube-proxy.",
		"No Service works, nor the cluster's DNS, until you install a replacement.")
	ServiceProxyLacksAPI = Advice.warningRule("service-proxy-lacks-api",
		"`proxyMode: none`, and no manifest that gives an address of the API server.",
		"The replacement looks for the API at the Service `kubernetes`, which it has yet to serve.")
)
