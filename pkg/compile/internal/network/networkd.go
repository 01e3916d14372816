package network

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// NetworkdDir holds the files of systemd-networkd.
const NetworkdDir = "/etc/systemd/network/"

// NetworkdFile configures the link with the node's addresses, if Configures says so.
const NetworkdFile = "10-parbake.network"

// NetworkdPrefixes start the paths of the files for the node's link, and of those for its further links.
var NetworkdPrefixes = []string{NetworkdDir + "10-parbake", NetworkdDir + "11-" + ExtraStem}

type networkd struct{ *plan.Plan }

func (p networkd) file(name string, f *ini) *plan.Item {
	return p.File(NetworkdDir+name, f.String()).OnChange(plan.Reboot)
}

func (p networkd) ignore(patterns []string) {
	var f ini
	f.section("Match").set("Name", strings.Join(patterns, " "))
	f.section("Link").set("Unmanaged", "yes")
	p.file("00-parbake-overlay.network", &f).Because(whyIgnore, "roles")
}

func (p networkd) adjustDefault() {
	mtu := p.Node.Link.MTU
	if mtu == 0 {
		return
	}
	for _, name := range p.OS.DHCPNetworks {
		var f ini
		f.section("Link").set("MTUBytes", number(mtu))
		f.section("DHCPv4").set("UseMTU", "false")
		p.file(name+".d/parbake-mtu.conf", &f).Because(whyMTU, "link.mtu")
	}
}

// awaitFirstLink has nothing to add: each file says whether its link is required.
func (networkd) awaitFirstLink() {}

// networkdName names a file of a connection. The first file that matches a NIC wins, so if
// a name and a MAC address turn out to be one NIC, the node keeps the link that it is reached by.
func networkdName(c cluster.Connection, part, ending string) string {
	if c.IsFirst() {
		return "10-" + stem(c, part) + ending
	}
	return "11-" + stem(c, part) + ending
}

func (p networkd) configure(on *port) {
	if on.owner.Bond != nil {
		p.bond(on)
	}
	var vlans []string
	for _, c := range on.vlans {
		vlans = append(vlans, c.Device())
	}
	if c := on.untagged; c != nil {
		f := p.addresses(match(on.card, "MACAddress"), *c, on.mtu(), vlans)
		explain(p.file(networkdName(*c, "", ".network"), f), *c, on.vlanSettings()...)
	} else {
		f := carrier(match(on.card, "MACAddress"), on.mtu(), "VLAN", vlans...)
		p.file(networkdName(on.owner, "trunk", ".network"), f).
			Because(whyTrunk, slices.Concat(on.vlanSettings(), keys(on.owner, "interface", "mac"), on.mtuSettings())...)
	}
	for _, c := range on.vlans {
		var device ini
		device.section("NetDev").set("Name", c.Device()).set("Kind", "vlan")
		device.section("VLAN").set("Id", number(c.VLAN))
		p.file(networkdName(c, "vlan", ".netdev"), &device).Because("The tagged VLAN.", c.Key("vlan"))

		f := p.addresses(match(cluster.Card{Name: c.Device()}, "MACAddress"), c, on.mtuOf(c), nil)
		explain(p.file(networkdName(c, "", ".network"), f), c)
	}
}

func (p networkd) bond(on *port) {
	c := on.owner
	var f ini
	f.section("NetDev").set("Name", on.card.Name).set("Kind", "bond").set("MACAddress", bondMAC(p.Node, c))
	f.section("Bond").set("Mode", string(c.Bond.Mode)).set("MIIMonitorSec", "100ms")
	if c.Bond.Mode == cluster.BondLACP {
		f.set("LACPTransmitRate", "fast").set("TransmitHashPolicy", "layer3+4")
	}
	p.file(networkdName(c, "bond", ".netdev"), &f).Because(whyBond, keys(c, "bond", "mac")...)
	for i, member := range c.Bond.Cards() {
		// Joining a bond changes a NIC's current address.
		joined := carrier(match(member, "PermanentMACAddress"), on.mtu(), "Bond", on.card.Name)
		p.file(networkdName(c, fmt.Sprint("member", i+1), ".network"), joined).
			Because(whyMember, on.memberSettings()...)
	}
}

// match starts the file of a link.
func match(card cluster.Card, macKey string) *ini {
	f := new(ini).section("Match").set("Name", card.Name)
	if mac(card) != "" {
		// A link made on top of a NIC has the NIC's address.
		f.set(macKey, mac(card)).set("Kind", "!bond vlan bridge")
	}
	return f
}

// carrier ends the file of a link that only carries others.
func carrier(f *ini, mtu int, kind string, uppers ...string) *ini {
	f.section("Link").set("RequiredForOnline", "no").set("MTUBytes", number(mtu))
	f.section("Network").setEach(kind, uppers).set("LinkLocalAddressing", "no").set("IPv6AcceptRA", "no")
	return f
}

// addresses ends the file of a link that holds them.
func (p networkd) addresses(f *ini, c cluster.Connection, mtu int, vlans []string) *ini {
	v4, v6 := families(p.Plan, c)
	online, withoutCarrier := "routable", ""
	if !c.IsFirst() {
		online = "no"
	} else if worksUnplugged(p.Plan) {
		online, withoutCarrier = "no-carrier", "yes"
	}
	f.section("Link").set("RequiredForOnline", online).set("MTUBytes", number(mtu))
	f.section("Network").set("ConfigureWithoutCarrier", withoutCarrier).setEach("VLAN", vlans)
	for _, family := range []*family{v4, v6} {
		for _, prefix := range family.addresses {
			f.set("Address", prefix.String())
		}
		f.set("Gateway", address(family.gateway))
	}
	if c.IsFirst() {
		takeAll(f, v4, v6, mtu)
	} else {
		takeOnlyAddresses(f, c, v4, v6, mtu)
	}
	for _, route := range slices.Concat(v4.routes, v6.routes) {
		f.section("Route").
			set("Destination", route.To.String()).
			set("Gateway", address(route.Via)).
			set("Metric", number(route.Metric))
	}
	return f
}

// takeAll lets the network give a link whatever the cluster file does not. It continues [Network].
func takeAll(f *ini, v4, v6 *family, mtu int) {
	if v6.gateway.IsValid() {
		f.set("IPv6AcceptRA", "no")
	}
	if len(v4.addresses) == 0 {
		f.set("DHCP", "ipv4")
		f.section("DHCPv4").
			set("ClientIdentifier", "mac").
			set("UseDomains", "true").
			set("UseMTU", fmt.Sprint(mtu == 0))
	}
}

// takeOnlyAddresses keeps the routers, resolvers and names of a further network off the node. It continues [Network].
// Routes are refused too, since one of them may be a default route. Source: systemd.network(5).
func takeOnlyAddresses(f *ini, c cluster.Connection, v4, v6 *family, mtu int) {
	refuse := func(keys ...string) {
		for _, key := range keys {
			f.set(key, "false")
		}
	}
	f.set("IPv6AcceptRA", fmt.Sprint(v6.isDynamic(c)))
	if !v6.isDynamic(c) && len(v6.addresses) == 0 {
		f.set("LinkLocalAddressing", "no")
	}
	if v4.isDynamic(c) {
		f.set("DHCP", "ipv4")
		f.section("DHCPv4").set("ClientIdentifier", "mac").set("UseMTU", fmt.Sprint(mtu == 0))
		refuse("UseGateway", "UseRoutes", "UseDNS", "UseDomains", "UseNTP", "UseHostname", "SendHostname")
	}
	if v6.isDynamic(c) {
		f.section("IPv6AcceptRA")
		refuse("UseGateway", "UseRoutePrefix", "UseDNS", "UseDomains")
		f.section("DHCPv6")
		refuse("UseDNS", "UseDomains", "UseNTP", "UseHostname", "SendHostname")
	}
}
