package lab

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"testing"
)

// The addresses of the service host on a further segment.
const (
	SegmentHost   = "203.0.113.1"
	SegmentHostV6 = "2001:db8:113::1"
)

// SegmentBridge is the service host's link to the further segment.
const SegmentBridge = "br1"

// jumboMTU is what the further segment carries.
const jumboMTU = "9000"

// ClientAddress answers each request with the address that it came from, which shows the segment that it took.
var ClientAddress = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, netip.MustParseAddrPort(r.RemoteAddr).Addr().String()) // The client may be gone.
})

// AddSegment adds a second Ethernet segment, 203.0.113.0/24 and 2001:db8:113::/64, which carries jumbo frames.
// From their next power-on, the cards with these addresses are plugged into it, and not into the first.
func (n *Network) AddSegment(tb testing.TB, macs ...string) {
	tb.Helper()
	n.onSegment = macs
	n.Run(tb, "bash", "-ec", `
		ip link add $0 address 52:54:00:ff:01:01 up type bridge mcast_snooping 0
		ip link set $0 mtu $1
		ip address add $2/24 dev $0
		ip address add $3/64 dev $0 nodad`, SegmentBridge, jumboMTU, SegmentHost, SegmentHostV6)
}

// SetCables connects or cuts the cables of all cards on the second segment, now and at any later power-on.
func (n *Network) SetCables(tb testing.TB, connected bool) {
	tb.Helper()
	n.cablesCut.Store(!connected)
	n.Run(tb, "bash", "-ec", fmt.Sprintf(`
		for port in $(ip -brief link show master %s | sed 's/[@ ].*//'); do
			ip link set "$port" %s
		done`, SegmentBridge, n.cableState()))
}

func (n *Network) cableState() string {
	if n.cablesCut.Load() {
		return "down"
	}
	return "up"
}

// attach joins a port to the segment of the card at its other end.
func (n *Network) attach(tb testing.TB, port, mac string) {
	tb.Helper()
	if slices.Contains(n.onSegment, mac) {
		n.attachToSegment(tb, port)
	} else {
		n.Run(tb, "ip", "link", "set", port, "up", "master", Bridge)
	}
}

func (n *Network) attachToSegment(tb testing.TB, port string) {
	tb.Helper()
	n.Run(tb, "ip", "link", "set", port, n.cableState(), "mtu", jumboMTU, "master", SegmentBridge)
}
