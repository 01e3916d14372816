package cluster

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

// Subnet is a network, or a single address.
type Subnet struct{ netip.Prefix }

// UnmarshalText reads 198.51.100.0/24 or 198.51.100.7.
func (s *Subnet) UnmarshalText(text []byte) error {
	if addr, err := yamldoc.ParseAddr(string(text)); err == nil {
		s.Prefix = only(addr)
	} else if s.Prefix, err = netip.ParsePrefix(string(text)); err != nil || s.Addr().Is4In6() {
		return fmt.Errorf("%q is not an address or a network; write it like 198.51.100.7 or 198.51.100.0/24", text)
	}
	addr := s.Addr()
	switch {
	case s.Prefix != s.Masked():
		return fmt.Errorf("%s has host bits set; write %s for the one address, or %s for its network",
			text, addr, s.Masked())
	case addr.IsLoopback() || addr.IsMulticast() || (addr.IsUnspecified() && s.IsSingleIP()):
		return fmt.Errorf("no other machine connects from %s; write the address that the node sees it come from", text)
	}
	return nil
}

// only returns the network that holds one address.
func only(addr netip.Addr) netip.Prefix { return netip.PrefixFrom(addr, addr.BitLen()) }

// Caller is who may connect: the cluster's nodes, the trusted networks, or one network.
type Caller struct {
	Nodes, Trusted bool
	Network        netip.Prefix
}

// UnmarshalText reads nodes, trusted, or what a Subnet takes.
func (c *Caller) UnmarshalText(text []byte) error {
	word := strings.ToLower(string(text))
	*c = Caller{Nodes: word == "nodes", Trusted: word == "trusted"}
	if c.Nodes || c.Trusted {
		return nil
	}
	if !strings.ContainsAny(word, ".:") {
		return fmt.Errorf("%q is not a caller; write nodes, trusted, an address or a network", text)
	}
	var subnet Subnet
	err := subnet.UnmarshalText(text)
	c.Network = subnet.Prefix
	return err
}

// Traffic is a range of ports of one protocol, all of a protocol that has no ports, or everything.
type Traffic struct {
	// Protocol is a name such as tcp or vrrp, or AllTraffic.
	Protocol string
	// Ports is set for tcp, udp and sctp.
	Ports PortRange
}

// AllTraffic stands for every protocol and port.
const AllTraffic = "all"

// portless are the protocols that network plugins and routers use. Source: include/uapi/linux/in.h, and RFC 5798.
var portless = map[string]int{"ipip": 4, "gre": 47, "esp": 50, "ah": 51, "vrrp": 112}

// ProtocolNumber returns the number of a protocol that has no ports, and 0 for any other.
func (t Traffic) ProtocolNumber() int { return portless[t.Protocol] }

// Covers reports whether the traffic includes a port.
func (t Traffic) Covers(protocol string, port uint16) bool {
	return t.Protocol == AllTraffic || (t.Protocol == protocol && t.Ports.First <= port && port <= t.Ports.Last)
}

// UnmarshalText reads 443, 53/udp, 8000-8100/tcp, vrrp or all.
func (t *Traffic) UnmarshalText(text []byte) error {
	word := strings.ToLower(string(text))
	if word == AllTraffic || portless[word] != 0 {
		*t = Traffic{Protocol: word}
		return nil
	}
	numbers, protocol, named := strings.Cut(word, "/")
	protocol = strings.TrimSpace(protocol)
	if !named {
		protocol = "tcp"
	}
	if !strings.Contains(numbers, "-") {
		numbers += "-" + numbers
	}
	var ports PortRange
	if ports.UnmarshalText([]byte(numbers)) != nil {
		return fmt.Errorf("%q is not a port from 1 to 65535 or a rising range; "+
			"write it like 443, 53/udp or 8000-8100, or write ipip, gre, esp, ah, vrrp or all", text)
	}
	if protocol != "tcp" && protocol != "udp" && protocol != "sctp" {
		return fmt.Errorf("%q has the protocol %q; write tcp, udp or sctp after the slash", text, protocol)
	}
	*t = Traffic{Protocol: protocol, Ports: ports}
	return nil
}
