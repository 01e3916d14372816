package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Source: the base types in NetworkManager's src/libnm-core-impl/nm-meta-setting-base-impl.c, and their aliases.
var connectionTypes = []string{
	"6lowpan", "802-11-olpc-mesh", "802-11-wireless", "802-3-ethernet", "adsl", "bluetooth", "bond", "bridge", "cdma",
	"dummy", "ethernet", "generic", "geneve", "gsm", "hsr", "infiniband", "ip-tunnel", "ipvlan", "loopback", "macsec",
	"macvlan", "ovs-bridge", "ovs-interface", "ovs-port", "pppoe", "team", "tun", "veth", "vlan", "vpn", "vrf", "vxlan",
	"wifi", "wifi-p2p", "wimax", "wireguard", "wpan",
}

// Source: nm-setting-ip4-config.h and nm-setting-ip6-config.h.
var families = []struct {
	section string
	methods []string
}{
	{"ipv4", []string{"auto", "manual", "disabled", "link-local", "shared"}},
	{"ipv6", []string{"auto", "manual", "disabled", "link-local", "shared", "dhcp", "ignore"}},
}

// checkProfile takes a keyfile that NetworkManager can parse.
func checkProfile(c *merged.Config, f file, profile *ini) {
	if found := invalidSetting(profile); found != nil {
		at := c.At("path", f.Path)
		if found.line > 0 {
			at = c.AtLine(f.Text, found.line)
		}
		c.Report(rule.KeyfileInvalid, at,
			"%s %s, so NetworkManager ignores it; %s", f.Path, found.problem, found.remedy)
		return
	}
	checkRival(c, f, profile)
}

func invalidSetting(profile *ini) *flaw {
	kind, uuid := profile.get("connection", "type"), profile.get("connection", "uuid")
	isType := func(name string) bool { return slices.Contains(connectionTypes, name) }
	switch {
	// A section such as [ethernet] stands for the type.
	case kind.line == 0 && !slices.ContainsFunc(profile.sections, isType):
		return &flaw{problem: "has no type", remedy: "add one to [connection], such as type=ethernet"}
	case kind.line > 0 && !isType(kind.value):
		problem := fmt.Sprintf("has the unknown type %q", kind.value)
		return &flaw{line: kind.line, problem: problem, remedy: "use one such as ethernet, bond, bridge or vlan"}
	case strings.Trim(uuid.value, "0123456789abcdefABCDEF-") != "":
		problem := fmt.Sprintf("has the malformed uuid %q", uuid.value)
		return &flaw{line: uuid.line, problem: problem, remedy: "remove the line, and NetworkManager derives one"}
	case isPort(profile):
		return nil // its addresses are dropped unread
	}
	for _, family := range families {
		method := profile.get(family.section, "method")
		if method.line > 0 && !slices.Contains(family.methods, method.value) {
			problem := fmt.Sprintf("has the unknown method %q in [%s]", method.value, family.section)
			return &flaw{line: method.line, problem: problem, remedy: "use auto for DHCP, or manual for static"}
		}
		if method.value == "manual" && !hasAddressOrRoute(profile, family.section) {
			problem := fmt.Sprintf("has method=manual and no valid address in [%s]", family.section)
			return &flaw{line: method.line, problem: problem, remedy: "add address1=ADDRESS/PREFIX"}
		}
	}
	return nil
}

func isPort(profile *ini) bool {
	return profile.get("connection", "master").line > 0 || profile.get("connection", "controller").line > 0
}

func hasAddressOrRoute(profile *ini, section string) bool {
	return slices.ContainsFunc(profile.settings, func(s setting) bool {
		key := strings.TrimRight(s.key, "0123456789")
		if s.section != section || !slices.Contains([]string{"address", "addresses", "route", "routes"}, key) {
			return false
		}
		address := s.value
		if end := strings.IndexAny(address, "/,;"); end >= 0 {
			address = address[:end]
		}
		_, err := netip.ParseAddr(address)
		return err == nil
	})
}

// checkRival finds a keyfile for a link that one of parbake's is for. A link has one connection at a time.
func checkRival(c *merged.Config, f file, profile *ini) {
	autoconnect := profile.get("connection", "autoconnect").value
	if autoconnect == "false" || autoconnect == "0" {
		return
	}
	for _, own := range c.TextsUnder(keyfileDir + "parbake") {
		shared := sharedLink(profile, readKeyfile(own))
		lead := priorityOf(profile) - priorityOf(readKeyfile(own))
		if shared == "" || lead < 0 || c.FromSnippet(own.Path) {
			continue
		}
		outcome := "may pick either"
		if lead > 0 {
			outcome = "picks yours, and the link loses its settings from the cluster file"
		}
		key := "link"
		if isOfExtraLink(own) {
			key = "links"
		}
		c.Report(rule.NetworkTakesLink, c.At("path", f.Path),
			"%s is for %s, like parbake's %s, so NetworkManager %s; move your settings to %s, or use skip: [network]",
			f.Path, shared, path.Base(own.Path), outcome, key)
		return
	}
}

func priorityOf(profile *ini) int {
	priority, _ := strconv.Atoi(profile.get("connection", "autoconnect-priority").value)
	return priority
}

func isOfExtraLink(keyfile *entry.Text) bool {
	return strings.HasPrefix(keyfile.Path, keyfileDir+network.ExtraStem)
}

// sharedLink returns the name or the MAC address of the link that both connections are for, or "".
func sharedLink(theirs, own *ini) string {
	name := theirs.get("connection", "interface-name").value
	if name != "" && name == own.get("connection", "interface-name").value {
		return name
	}
	// A VLAN names its parent in this way.
	isNIC := strings.HasSuffix(theirs.get("connection", "type").value, "ethernet")
	mac := cmp.Or(theirs.get("ethernet", "mac-address").value, theirs.get("802-3-ethernet", "mac-address").value)
	if isNIC && isMAC(mac, own.get("ethernet", "mac-address").value) {
		return mac
	}
	return ""
}
