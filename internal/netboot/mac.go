package netboot

import (
	"fmt"
	"net"
	"strings"
)

// A MAC is an Ethernet address. Unlike text, two spellings of it are equal.
type MAC [6]byte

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
