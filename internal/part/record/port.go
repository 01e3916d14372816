package record

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Port is a port or a range of them. As text it is 6443/tcp or 30000-32767/udp.
type Port struct {
	First, Last uint16
	Protocol    Protocol
}

// Protocol is tcp or udp.
type Protocol string

// The protocols.
const (
	TCP Protocol = "tcp"
	UDP Protocol = "udp"
)

func (p Port) String() string {
	text := strconv.Itoa(int(p.First))
	if p.Last != p.First {
		text += "-" + strconv.Itoa(int(p.Last))
	}
	return text + "/" + string(p.Protocol)
}

// MarshalText writes what String gives.
func (p Port) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

var portPattern = regexp.MustCompile(`^(\d+)(?:-(\d+))?/(tcp|udp)$`)

// UnmarshalText reads what String gives.
func (p *Port) UnmarshalText(text []byte) error {
	parts := portPattern.FindStringSubmatch(string(text))
	if parts == nil {
		return fmt.Errorf("%q is not a port such as 6443/tcp", text)
	}
	first, firstErr := strconv.ParseUint(parts[1], 10, 16)
	last, lastErr := strconv.ParseUint(cmp.Or(parts[2], parts[1]), 10, 16)
	*p = Port{uint16(first), uint16(last), Protocol(parts[3])}
	return cmp.Or(firstErr, lastErr)
}

// Compare orders ports by number, then by protocol.
func (p Port) Compare(other Port) int {
	return cmp.Or(
		cmp.Compare(p.First, other.First),
		cmp.Compare(p.Last, other.Last),
		cmp.Compare(p.Protocol, other.Protocol),
	)
}
