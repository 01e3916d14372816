package controlplane

import (
	"fmt"
	"net/netip"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const localAPIPath = "/etc/parbake/local-api.nft"

// localAPIRules yield to kube-proxy. Its rules translate at priority -100, and only the first
// translation of a connection counts. In its ipvs mode, it makes the Service's address a local one.
const localAPIRules = `table ip parbake-local-api
flush table ip parbake-local-api
table ip parbake-local-api {
	chain output {
		type nat hook output priority -90;
		ip daddr %s tcp dport 443 fib daddr type != local dnat to %s
	}
}
`

// addLocalAPI lets a pod raise kubernetes.endpoint. Run as a DaemonSet, kube-vip and its like find the API at
// the Service kubernetes. That needs kube-proxy, to which kubeadm gives the endpoint as its server.
// With kubernetes.vip, the node itself raises it.
// Sources: pkg/manager/manager.go in kube-vip, and cmd/kubeadm/app/phases/addons/proxy/proxy.go.
func addLocalAPI(p *plan.Plan) {
	if k := p.Cluster.Kubernetes; k.Endpoint == (cluster.Endpoint{}) || k.VIP.IsValid() {
		return
	}
	const why = "Lets this node's pods reach the API server before kube-proxy can, " +
		"so that one of them may raise the endpoint's address."
	local := netip.AddrPortFrom(p.Node.Address(), cluster.APIServerPort)
	p.File(localAPIPath, fmt.Sprintf(localAPIRules, apiService(p.Cluster), local)).
		Because(why, "kubernetes.endpoint", "network.services", "ip").
		OnChange(plan.Restart)
	sources.Unit(p, "parbake-local-api.service").Enable().Because(why, "kubernetes.endpoint").OnChange(plan.Restart)
}

// apiService is the address of the Service kubernetes, which is the first of its network.
func apiService(c *cluster.Cluster) netip.Addr { return c.Network.Services.Addr().Next() }
