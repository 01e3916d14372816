package manifest

import (
	"net/netip"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
)

func (c *checker) checkService(o *object, networks []netip.Prefix) {
	c.checkLabels(o.Get("spec", "selector"))
	c.checkClusterIP(o, networks)
	c.checkNodePorts(o)
}

// serviceNetworks returns the networks from which a Service may take its address.
func (c *checker) serviceNetworks() []netip.Prefix {
	networks := []netip.Prefix{c.cluster.Network.Services, c.cluster.Network.ServicesV6}
	for _, o := range c.objects {
		if !o.is("networking.k8s.io", "ServiceCIDR") {
			continue
		}
		for _, cidr := range o.Get("spec", "cidrs").Items() {
			if network, err := netip.ParsePrefix(cidr.Text()); err == nil {
				networks = append(networks, network)
			}
		}
	}
	return networks
}

func (c *checker) checkClusterIP(o *object, networks []netip.Prefix) {
	for _, v := range slices.Insert(o.Get("spec", "clusterIPs").Items(), 0, o.Get("spec", "clusterIP")) {
		address, err := netip.ParseAddr(v.Text())
		if err != nil || slices.ContainsFunc(networks, func(n netip.Prefix) bool { return n.Contains(address) }) {
			continue
		}
		key := "network.servicesV6"
		if address.Is4() {
			key = "network.services, " + c.cluster.Network.Services.String()
		}
		c.report(rule.ManifestClusterIP, v, "%s is outside %s, so the API server would refuse this Service; "+
			"remove clusterIP and clusterIPs, and it picks an address", address, key)
		return
	}
}

func (c *checker) checkNodePorts(o *object) {
	allowed := c.cluster.Kubernetes.NodePortRange
	for _, port := range o.Get("spec", "ports").Items() {
		v := port.Get("nodePort")
		number, _ := v.Data.(float64)
		if number != 0 && (number < float64(allowed.First) || number > float64(allowed.Last)) {
			c.report(rule.ManifestNodePort, v, "%.0f is outside %s, so the API server would refuse this Service; "+
				"choose a port in that range, or widen kubernetes.nodePortRange", number, allowed)
		}
	}
}
