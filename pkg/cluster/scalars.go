package cluster

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

// Address is one address of a node.
type Address struct {
	Addr netip.Addr
	// Bits is the prefix length of a static address, and 0 for one that DHCP gives.
	Bits int
}

// IsStatic reports whether the node configures the address itself.
func (a Address) IsStatic() bool { return a.Bits > 0 }

// Prefix returns a static address with its prefix length.
func (a Address) Prefix() netip.Prefix { return netip.PrefixFrom(a.Addr, a.Bits) }

func (a Address) String() string {
	if a.IsStatic() {
		return a.Prefix().String()
	}
	return a.Addr.String()
}

// UnmarshalText reads 192.0.2.11 or 192.0.2.11/24.
func (a *Address) UnmarshalText(text []byte) (err error) {
	addr, bits, static := strings.Cut(string(text), "/")
	a.Addr, err = yamldoc.ParseAddr(addr)
	if err != nil || !static {
		return err
	}
	a.Bits, err = strconv.Atoi(bits)
	if err != nil || a.Bits < 1 || a.Bits > a.Addr.BitLen() {
		return fmt.Errorf("%q needs a prefix length from 1 to %d after the slash", text, a.Addr.BitLen())
	}
	return nil
}

// MAC is an Ethernet address.
type MAC [6]byte

// String gives the address in lower case, with colons.
func (m MAC) String() string { return net.HardwareAddr(m[:]).String() }

// UnmarshalText reads an address in any letter case, with colons, hyphens, dots or nothing between its parts.
func (m *MAC) UnmarshalText(text []byte) error {
	parsed, err := net.ParseMAC(string(text))
	if err != nil || len(parsed) != len(m) {
		return fmt.Errorf("%q is not a MAC address; write it like 52:54:00:00:00:11", text)
	}
	multicast := parsed[0]&1 != 0
	if multicast || MAC(parsed) == (MAC{}) {
		return fmt.Errorf("%s is a multicast or empty address, which no network card has; check it for a typo", parsed)
	}
	*m = MAC(parsed)
	return nil
}

// asMAC reads a member of a bond, which may instead be the name of a network card.
func asMAC(member string) (mac MAC, ok bool) {
	err := mac.UnmarshalText([]byte(member))
	return mac, err == nil
}

// Version is a release of a component, with the fields Major, Minor and Patch.
// As text it is 1.34.3, v1.34.3 or 1.34.
type Version = catalog.Version

// APIServerPort is the port on which every control-plane node serves the Kubernetes API.
const APIServerPort = 6443

// Endpoint is a host, by name or address, and a port.
type Endpoint struct {
	Host string
	Port uint16
}

func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// UnmarshalText reads HOST:PORT, or HOST for the API server's usual port.
func (e *Endpoint) UnmarshalText(text []byte) error {
	host, port, err := net.SplitHostPort(string(text))
	if err != nil {
		host, port = string(text), strconv.Itoa(APIServerPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	host = normalDomain(host)
	if err != nil || number == 0 || !isHost(host) {
		return fmt.Errorf("%q is not HOST:PORT; write it like k8s.corp.example:6443, with no https://",
			withoutCredentials(string(text)))
	}
	*e = Endpoint{Host: host, Port: uint16(number)}
	return nil
}

// PortRange is a range of ports, both ends included.
type PortRange struct{ First, Last uint16 }

func (r PortRange) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }

// UnmarshalText reads 30000-32767.
func (r *PortRange) UnmarshalText(text []byte) error {
	from, to, _ := strings.Cut(string(text), "-")
	first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || first > last {
		return fmt.Errorf("%q is not a range of ports; write it like 30000-32767", text)
	}
	*r = PortRange{First: uint16(first), Last: uint16(last)}
	return nil
}

// Taint keeps pods that do not tolerate it off a node.
type Taint struct{ Key, Value, Effect string }

func (t Taint) String() string {
	return strings.TrimSuffix(t.Key+"="+t.Value, "=") + ":" + t.Effect
}

// UnmarshalText reads KEY=VALUE:EFFECT or KEY:EFFECT.
func (t *Taint) UnmarshalText(text []byte) error {
	effects := []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
	pair, effect, _ := strings.Cut(string(text), ":")
	key, value, _ := strings.Cut(pair, "=")
	i := slices.IndexFunc(effects, func(known string) bool { return strings.EqualFold(known, effect) })
	if i < 0 || !isLabelKey(key) || !isLabelValue(value) {
		return fmt.Errorf("%q is not a taint; write KEY=VALUE:EFFECT or KEY:EFFECT, where EFFECT is one of %s",
			text, strings.Join(effects, ", "))
	}
	*t = Taint{Key: key, Value: value, Effect: effects[i]}
	return nil
}
