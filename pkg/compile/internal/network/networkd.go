package network

import (
	"fmt"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// NetworkdDir holds the files of systemd-networkd.
const NetworkdDir = "/etc/systemd/network/"

// NetworkdFile configures the link with the node's addresses, if Configures says so.
const NetworkdFile = "10-parbake.network"

type networkd struct{ *plan.Plan }

func (p networkd) ignore(patterns []string) {
	var f ini
	f.section("Match").set("Name", strings.Join(patterns, " "))
	f.section("Link").set("Unmanaged", "yes")
	p.File(NetworkdDir+"00-parbake-overlay.network", f.String()).Because(whyIgnore, "roles")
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
		p.File(NetworkdDir+name+".d/parbake-mtu.conf", f.String()).Because(whyMTU, "link.mtu")
	}
}

func (p networkd) configure() {
	n := p.Node
	top := cardOf(n)
	if n.Link.Bond != nil {
		p.bond()
		top = card{name: cluster.BondName}
	}
	if n.Link.VLAN != 0 {
		p.File(NetworkdDir+"10-parbake-trunk.network", p.carrier(match(top, "MACAddress"), "VLAN", n.LinkName())).
			Because(whyTrunk, "link.vlan", "link.interface", "mac", "link.mtu")
		var f ini
		f.section("NetDev").set("Name", n.LinkName()).set("Kind", "vlan")
		f.section("VLAN").set("Id", number(n.Link.VLAN))
		p.File(NetworkdDir+"10-parbake-vlan.netdev", f.String()).Because("The tagged VLAN.", "link.vlan")
		top = card{name: n.LinkName()}
	}
	p.File(NetworkdDir+NetworkdFile, p.addresses(match(top, "MACAddress"))).Because(whyAddresses, addressSettings...)
}

func (p networkd) bond() {
	mode := p.Node.Link.Bond.Mode
	var f ini
	f.section("NetDev").set("Name", cluster.BondName).set("Kind", "bond").set("MACAddress", bondMAC(p.Node))
	f.section("Bond").set("Mode", string(mode)).set("MIIMonitorSec", "100ms")
	if mode == cluster.BondLACP {
		f.set("LACPTransmitRate", "fast").set("TransmitHashPolicy", "layer3+4")
	}
	p.File(NetworkdDir+"10-parbake-bond.netdev", f.String()).Because(whyBond, "link.bond", "mac")
	for i, member := range bondMembers(p.Node) {
		// Joining a bond changes a card's current address.
		p.File(fmt.Sprintf("%s10-parbake-member%d.network", NetworkdDir, i+1), p.carrier(match(member, "PermanentMACAddress"), "Bond", cluster.BondName)).
			Because(whyMember, "link.bond.members", "link.mtu")
	}
}

// match starts the file of a link.
func match(c card, macKey string) *ini {
	f := new(ini).section("Match").set("Name", c.name)
	if c.mac != "" {
		// A link made on top of a card has the card's address.
		f.set(macKey, c.mac).set("Kind", "!bond vlan bridge")
	}
	return f
}

// carrier ends the file of a link that only carries another.
func (p networkd) carrier(f *ini, kind, upper string) string {
	f.section("Link").set("RequiredForOnline", "no").set("MTUBytes", number(p.Node.Link.MTU))
	f.section("Network").set(kind, upper).set("LinkLocalAddressing", "no").set("IPv6AcceptRA", "no")
	return f.String()
}

// addresses ends the file of the link that holds them.
func (p networkd) addresses(f *ini) string {
	mtu := p.Node.Link.MTU
	v4, v6 := families(p.Node)
	f.section("Link").set("RequiredForOnline", "routable").set("MTUBytes", number(mtu))
	f.section("Network")
	for _, family := range []*family{v4, v6} {
		for _, prefix := range family.addresses {
			f.set("Address", prefix.String())
		}
		f.set("Gateway", address(family.gateway))
	}
	if v6.gateway.IsValid() {
		f.set("IPv6AcceptRA", "no")
	}
	if len(v4.addresses) == 0 {
		f.set("DHCP", "ipv4")
		f.section("DHCPv4").set("ClientIdentifier", "mac").set("UseDomains", "true").set("UseMTU", fmt.Sprint(mtu == 0))
	}
	for _, route := range p.Node.Link.Routes {
		f.section("Route").set("Destination", route.To.String()).set("Gateway", address(route.Via)).set("Metric", number(route.Metric))
	}
	return f.String()
}
