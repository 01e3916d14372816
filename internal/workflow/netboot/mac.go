package netboot

import (
	"fmt"
	"net"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

// A MAC is an Ethernet address. Unlike one in a cluster file, it may be any six
// bytes, since it may come from the network.
type MAC [6]byte

// MACs returns those of a node or a pool.
func MACs(n *cluster.Node) []MAC {
	macs := make([]MAC, len(n.MAC))
	for i, mac := range n.MAC {
		macs[i] = MAC(mac)
	}
	return macs
}

// ParseMAC reads an address in any usual spelling.
func ParseMAC(text string) (MAC, error) {
	address, err := net.ParseMAC(text)
	if err != nil || len(address) != len(MAC{}) {
		return MAC{}, fmt.Errorf("%q is not a MAC address", text)
	}
	return MAC(address), nil
}

// String returns the address in lower case, with colons.
func (m MAC) String() string { return net.HardwareAddr(m[:]).String() }

// Hyphens returns the address as boot loaders spell it in file names.
func (m MAC) Hyphens() string { return strings.ReplaceAll(m.String(), ":", "-") }

// MarshalText implements encoding.TextMarshaler.
func (m MAC) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *MAC) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMAC(string(text))
	return err
}
