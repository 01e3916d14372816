package network

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

// ini builds the text of a networkd file or a NetworkManager keyfile.
type ini struct{ strings.Builder }

func (f *ini) section(name string) *ini {
	if f.Len() > 0 {
		f.WriteByte('\n')
	}
	f.WriteString("[" + name + "]\n")
	return f
}

// set leaves out a key whose value is empty.
func (f *ini) set(key, value string) *ini {
	if value != "" {
		f.WriteString(key + "=" + value + "\n")
	}
	return f
}

// setEach repeats a key for each value.
func (f *ini) setEach(key string, values []string) *ini {
	for _, value := range values {
		f.set(key, value)
	}
	return f
}

// number is empty for zero, which stands for "not set".
func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// address is empty for an address that is not set.
func address(a netip.Addr) string {
	if !a.IsValid() {
		return ""
	}
	return a.String()
}

// mac is empty for a card that is known by its name.
func mac(card cluster.Card) string {
	if card.MAC == (cluster.MAC{}) {
		return ""
	}
	return card.MAC.String()
}
