package firewall

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// A chain is the lines of one chain of nft. It keeps to what nft 0.9.9 takes, which Flatcar long shipped.
type chain []string

func (c *chain) add(words ...string) {
	*c = append(*c, "\t\t"+strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

// addFrom adds a rule for each address family among the networks.
func (c *chain) addFrom(networks []netip.Prefix, words ...string) {
	for _, source := range addressMatches("saddr", networks) {
		c.add(append([]string{source}, words...)...)
	}
}

// addTo is addFrom for destinations.
func (c *chain) addTo(networks []netip.Prefix, verdict string) {
	for _, destination := range addressMatches("daddr", networks) {
		c.add(destination, verdict)
	}
}

func (c *chain) String() string { return strings.Join(*c, "\n") }

// addressMatches returns one match for each address family among the networks.
func addressMatches(field string, networks []netip.Prefix) (matches []string) {
	// nft refuses a set whose members overlap.
	networks = cluster.Outermost(networks)
	if v4 := ofFamily(networks, true); len(v4) > 0 {
		matches = append(matches, "ip "+field+" { "+plan.Join(v4, ", ")+" }")
	}
	if v6 := ofFamily(networks, false); len(v6) > 0 {
		matches = append(matches, "ip6 "+field+" { "+plan.Join(v6, ", ")+" }")
	}
	return matches
}

func ofFamily(networks []netip.Prefix, v4 bool) (kept []netip.Prefix) {
	for _, network := range networks {
		if network.Addr().Is4() == v4 {
			kept = append(kept, network)
		}
	}
	return kept
}

func trafficMatch(t cluster.Traffic) string {
	switch {
	case t.Protocol == cluster.AllTraffic:
		return ""
	case t.ProtocolNumber() != 0:
		return "meta l4proto " + strconv.Itoa(t.ProtocolNumber())
	case t.Ports.First == t.Ports.Last:
		return fmt.Sprintf("%s dport %d", t.Protocol, t.Ports.First)
	}
	return fmt.Sprintf("%s dport %s", t.Protocol, t.Ports)
}

// interfaceMatch goes by name, since no link exists yet when the rules are loaded.
func interfaceMatch(name string) string { return `iifname "` + name + `"` }
