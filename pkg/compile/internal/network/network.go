// Package network configures the link under the overlay and a node's further links,
// and keeps the system's network manager off the overlay's own links.
package network

import (
	"net/netip"
	"slices"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// overlayLinks are made and configured by flannel, Docker, CNI plugins, kube-proxy and the resolver.
var overlayLinks = []string{"flannel*", "cni0", "docker0", "veth*", "kube-ipvs0", "nodelocaldns", "parbake-dns"}

// A manager writes the files of systemd-networkd or of NetworkManager.
type manager interface {
	// ignore leaves links alone, by their names.
	ignore(patterns []string)
	// configure writes a port and its connections, from the NICs up.
	configure(*port)
	// awaitFirstLink has the boot wait for the node's link, and for no other.
	awaitFirstLink()
	// adjustDefault keeps DHCP on every other NIC, with the settings that need no NIC named.
	adjustDefault()
}

// Add configures a node's links.
func Add(p *plan.Plan) {
	var m manager = networkd{p}
	if p.OS.Network == platform.NM {
		m = networkManager{p}
	}
	if p.Node.RunsContainers() {
		m.ignore(overlayLinks)
	}
	if p.Node.RunsFlannel() {
		addFlannelLink(p)
	}
	if p.Node.Skips(cluster.ConcernNetwork) {
		return
	}
	m.awaitFirstLink()
	if !Configures(p.Node) {
		m.adjustDefault()
	}
	for _, port := range portsOf(p.Node) {
		m.configure(port)
	}
}

// Configures reports whether a node's link has files of its own.
// If not, the system's default of DHCP stands, on every NIC that no further link takes.
func Configures(n *cluster.Node) bool {
	if n.Skips(cluster.ConcernNetwork) {
		return false
	}
	link := n.Link
	isOneNIC := n.FirstConnection().On != cluster.Card{}
	return len(n.StaticAddresses()) > 0 || link.Bond != nil || link.VLAN != 0 || len(link.Routes) > 0 ||
		isOneNIC && (link.MTU != 0 || len(n.Links) > 0)
}

// udev reads this file on both systems.
func addFlannelLink(p *plan.Plan) {
	var f ini
	f.section("Match").set("OriginalName", "flannel*")
	f.section("Link").set("MACAddressPolicy", "none")
	if !p.Cluster.Flannel.ChecksumOffload {
		f.set("TransmitChecksumOffload", "false")
	}
	p.File("/etc/systemd/network/50-flannel.link", f.String()).
		Because("udev would otherwise change the address of flannel's link after flannel has announced it.",
			"flannel.checksumOffload").
		OnChange(plan.Reboot)
}

const (
	whyAddresses = "The link that holds the node's addresses."
	whyExtra     = "A further link. The boot does not wait for it, and DHCP gives it only an address."
	whyBond      = "The bond of the node's NICs."
	whyMember    = "A member of the bond."
	whyTrunk     = "The link under the VLAN, which has no address itself."
	whyIgnore    = "Keeps DHCP and the network manager off the links that containers use."
	whyMTU       = "The MTU of every wired link, since no setting names one NIC."
)

var addressSettings = []string{
	"ip", "mac", "link.interface", "link.bond", "link.vlan", "link.gateway", "link.mtu", "link.routes", "dns.search",
	"network.services",
}

// explain gives the reason for the file that holds a connection's addresses.
func explain(item *plan.Item, c cluster.Connection, further ...string) {
	why, settings := whyAddresses, addressSettings
	if !c.IsFirst() {
		why = whyExtra
		settings = keys(c, "ip", "dhcp", "interface", "mac", "bond", "vlan", "gateway", "mtu", "routes")
	}
	item.Because(why, slices.Concat(settings, further)...)
}

// A family is what a link has of IPv4 or of IPv6.
type family struct {
	addresses []netip.Prefix
	gateway   netip.Addr
	routes    []cluster.Route
}

func families(p *plan.Plan, c cluster.Connection) (v4, v6 *family) {
	v4, v6 = new(family), new(family)
	of := func(address netip.Addr) *family {
		if address.Is4() {
			return v4
		}
		return v6
	}
	for _, address := range c.StaticAddresses() {
		f := of(address.Addr())
		f.addresses = append(f.addresses, address)
	}
	for _, gateway := range c.Gateways() {
		of(gateway).gateway = gateway
	}
	for _, route := range c.Routes {
		f := of(route.To.Addr())
		f.routes = append(f.routes, route)
	}
	if c.IsFirst() && p.Node.InKubernetes() {
		v4.routeServices(p.Cluster.Network.Services)
		if p.Cluster.Network.DualStack() {
			v6.routeServices(p.Cluster.Network.ServicesV6)
		}
	}
	return v4, v6
}

// isDynamic reports whether a further link takes its address of this family from the network.
func (f *family) isDynamic(c cluster.Connection) bool { return c.DHCP && len(f.addresses) == 0 }

// routeServices stands in for a default route that a static address lacks.
// The kernel looks for a route to a Service's address before kube-proxy's rules can replace that address.
func (f *family) routeServices(services netip.Prefix) {
	covers := func(r cluster.Route) bool { return r.To.Bits() <= services.Bits() && r.To.Contains(services.Addr()) }
	if len(f.addresses) > 0 && !f.gateway.IsValid() && !slices.ContainsFunc(f.routes, covers) {
		f.routes = append(f.routes, cluster.Route{To: services})
	}
}

// worksUnplugged reports whether the node keeps its address with no cable. One that is the whole cluster
// needs no peer, but etcd and the API server listen on that address.
// Sources: ConfigureWithoutCarrier in systemd.network(5), and ignore-carrier in NetworkManager.conf(5).
func worksUnplugged(p *plan.Plan) bool {
	return len(p.Cluster.Nodes) == 1 && len(p.Node.StaticAddresses()) > 0
}
