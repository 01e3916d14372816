package network

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// NetworkManagerDir holds the settings of NetworkManager itself.
const NetworkManagerDir = "/etc/NetworkManager/conf.d/"

// waitOnline waits for the connection of the node's link.
//
//go:embed wait-online.conf
var waitOnline string

// waitAny is for a link that may be any NIC. It waits for a connection other than those of further links.
//
//go:embed wait-any.conf
var waitAny string

type networkManager struct{ *plan.Plan }

func (p networkManager) ignore(patterns []string) {
	var f ini
	f.section("keyfile").set("unmanaged-devices+", "interface-name:"+strings.Join(patterns, ";interface-name:"))
	p.File(NetworkManagerDir+"parbake-overlay.conf", f.String()).
		Because(whyIgnore, "roles").
		OnChange(plan.Reboot)
}

func (p networkManager) adjustDefault() {
	if mtu := p.Node.Link.MTU; mtu != 0 {
		var f ini
		f.section("connection-parbake-mtu").set("match-device", p.exceptExtraLinks()).set("ethernet.mtu", number(mtu))
		p.File(NetworkManagerDir+"parbake-mtu.conf", f.String()).
			Because(whyMTU, "link.mtu").
			OnChange(plan.Reboot)
	}
	if search := p.searchDomains(); search != "" {
		// Any other connection for a NIC wins over this one.
		f := new(ini).section("connection").
			set("id", "parbake-dhcp").
			set("type", "ethernet").
			set("multi-connect", "3").
			set("autoconnect-priority", "-999")
		f.section("ipv4").set("method", "auto").set("dns-search", search)
		p.keyfile("parbake-dhcp", f).
			Because("DHCP on every NIC, as by default, but with the cluster file's search domains.", "dns.search")
	}
}

// exceptExtraLinks returns a list of devices that leaves out those of further links, or "" if there are none.
// Source: "Device List Format" in NetworkManager.conf(5).
func (p networkManager) exceptExtraLinks() string {
	var specs []string
	for _, c := range p.Node.ExtraConnections() {
		for _, card := range append(c.Bond.Cards(), c.On, cluster.Card{Name: c.Device()}) {
			if card.Name != "" {
				specs = append(specs, "except:interface-name:"+card.Name)
			} else if mac(card) != "" {
				specs = append(specs, "except:mac:"+mac(card))
			}
		}
	}
	return strings.Join(slices.Compact(specs), ",")
}

// searchDomains returns those that a connection must carry. systemd-resolved completes
// a short name only with the domains of the link whose server it asks.
func (p networkManager) searchDomains() string {
	if p.Node.Skips(cluster.ConcernDNS) || len(p.Cluster.DNS.Nameservers) > 0 {
		return ""
	}
	return strings.Join(p.Cluster.DNS.Search, ";")
}

func (p networkManager) awaitFirstLink() {
	wait, settings := waitOnline, addressSettings
	if !Configures(p.Node) {
		if len(p.Node.Links) == 0 {
			return
		}
		wait, settings = waitAny, []string{"links"}
	}
	p.DropIn("NetworkManager-wait-online.service", "parbake.conf", wait).
		Because("The node is online once its own link is. "+
			"Another NIC that gets no DHCP would hold the boot for a minute.", settings...).
		OnChange(plan.Live)
	if worksUnplugged(p.Plan) {
		var f ini
		f.section("device-parbake-carrier").set("ignore-carrier", "yes")
		p.File(NetworkManagerDir+"parbake-carrier.conf", f.String()).
			Because("A cluster of one machine keeps its address with no cable plugged in.", "nodes", "ip").
			OnChange(plan.Reboot)
	}
}

func (p networkManager) configure(on *port) {
	for i, member := range on.owner.Bond.Cards() {
		id := stem(on.owner, fmt.Sprint("member", i+1))
		f := connection(on.owner, id, "ethernet", member.Name).set("master", on.card.Name).set("slave-type", "bond")
		ethernet(f, on.mtu()).set("mac-address", mac(member))
		p.keyfile(id, f).Because(whyMember, on.memberSettings()...)
	}
	if c := on.untagged; c != nil {
		id := stem(*c, "")
		explain(p.keyfile(id, p.addresses(p.base(on, id), *c)), *c, on.vlanSettings()...)
	} else {
		id := stem(on.owner, "trunk")
		trunk := p.base(on, id)
		trunk.section("ipv4").set("method", "disabled")
		trunk.section("ipv6").set("method", "disabled")
		settings := slices.Concat(on.vlanSettings(), keys(on.owner, "interface", "bond", "mac"), on.mtuSettings())
		p.keyfile(id, trunk).Because(whyTrunk, settings...)
	}
	for _, c := range on.vlans {
		id := stem(c, "")
		f := ethernet(connection(c, id, "vlan", c.Device()), on.mtuOf(c))
		f.section("vlan").set("id", number(c.VLAN)).set("parent", trunkUUID(on))
		explain(p.keyfile(id, p.addresses(f, c)), c)
	}
}

// trunkUUID lets a VLAN name a parent that is known only by its hardware address.
// It need only be unique on the node. A port with no VLAN gets none.
func trunkUUID(on *port) string {
	const prefix = "70617262-616b-4565-8074-"
	switch {
	case len(on.vlans) == 0:
		return ""
	case on.owner.IsFirst():
		return prefix + "72756e6b0001"
	}
	digest := sha256.Sum256([]byte(on.owner.Name))
	return fmt.Sprintf("%s%x", prefix, digest[:6])
}

// keyfile adds a connection. NetworkManager ignores one that others can read.
func (p networkManager) keyfile(id string, f *ini) *plan.Item {
	return p.Private("/etc/NetworkManager/system-connections/"+id+".nmconnection", f.String()).
		OnChange(plan.Reboot)
}

// connection starts a keyfile.
// It is tried without end, since the switch or the DHCP server may be later than the node.
func connection(owner cluster.Connection, id, kind, link string) *ini {
	f := new(ini).section("connection").
		set("id", id).
		set("type", kind).
		set("interface-name", link).
		set("autoconnect-retries", "0")
	if !owner.IsFirst() {
		// If a name and a MAC address turn out to be one NIC, the node keeps the link that it is reached by.
		f.set("autoconnect-priority", "-1")
	}
	return f
}

func ethernet(f *ini, mtu int) *ini { return f.section("ethernet").set("mtu", number(mtu)) }

// base starts the keyfile of a NIC or a bond.
func (p networkManager) base(on *port, id string) *ini {
	bond := on.owner.Bond
	if bond == nil {
		f := connection(on.owner, id, "ethernet", on.card.Name).set("uuid", trunkUUID(on))
		return ethernet(f, on.mtu()).set("mac-address", mac(on.card))
	}
	f := connection(on.owner, id, "bond", on.card.Name).set("uuid", trunkUUID(on))
	ethernet(f, on.mtu()).set("cloned-mac-address", bondMAC(p.Node, on.owner))
	f.section("bond").set("mode", string(bond.Mode)).set("miimon", "100")
	if bond.Mode == cluster.BondLACP {
		f.set("lacp_rate", "fast").set("xmit_hash_policy", "layer3+4")
	}
	return f
}

// addresses ends the keyfile of a link that holds them.
func (p networkManager) addresses(f *ini, c cluster.Connection) *ini {
	v4, v6 := families(p.Plan, c)
	if !c.IsFirst() {
		return extraAddresses(f, c, v4, v6)
	}
	onlyV6 := p.Node.Address().Is6()
	keyfileFamily(f.section("ipv4"), v4, len(v4.addresses) > 0, !onlyV6)
	if len(v4.addresses) == 0 {
		f.set("dhcp-client-id", "mac")
	}
	f.set("dns-search", p.searchDomains())
	// Without a gateway of its own, IPv6 still takes one from router advertisements.
	keyfileFamily(f.section("ipv6"), v6, v6.gateway.IsValid(), onlyV6)
	return f
}

// extraAddresses keeps the routers, resolvers and names of a further network off the node.
// Source: nm-settings-nmcli(5).
func extraAddresses(f *ini, c cluster.Connection, v4, v6 *family) *ini {
	// A connection that gives up takes its port down, and with it the VLANs there.
	forever := number(math.MaxInt32)
	extraFamily(f.section("ipv4"), c, v4)
	if v4.isDynamic(c) {
		// For IPv6 this would also drop the route to the link's own network.
		f.set("ignore-auto-routes", "true")
		f.set("dhcp-client-id", "mac").set("dhcp-timeout", forever)
	}
	extraFamily(f.section("ipv6"), c, v6)
	if v6.isDynamic(c) {
		f.set("ra-timeout", forever)
	}
	f.section("hostname").set("from-dhcp", "0").set("from-dns-lookup", "0")
	return f
}

func extraFamily(f *ini, c cluster.Connection, family *family) {
	switch {
	case family.isDynamic(c):
		keyfileFamily(f, family, false, false)
		f.set("never-default", "true").set("ignore-auto-dns", "true").set("dhcp-send-hostname", "false")
	case len(family.addresses) > 0:
		keyfileFamily(f, family, true, false)
	default:
		f.set("method", "disabled")
	}
}

func keyfileFamily(f *ini, family *family, manual, required bool) {
	method := "auto"
	if manual {
		method = "manual"
	}
	f.set("method", method).set("may-fail", fmt.Sprint(!required))
	for i, prefix := range family.addresses {
		f.set("address"+number(i+1), prefix.String())
	}
	f.set("gateway", address(family.gateway))
	for i, route := range family.routes {
		fields := route.To.String() + "," + address(route.Via) + "," + number(route.Metric)
		f.set("route"+number(i+1), strings.TrimRight(fields, ","))
	}
}
