package network_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	networkd = "/etc/systemd/network/"
	eth1     = "[Match]\nName=eth1\n[Network]\nDHCP=yes\n"

	keyfiles = "/etc/NetworkManager/system-connections/"
	settings = "/etc/NetworkManager/conf.d/"
	profile  = "[connection]\ntype=ethernet\ninterface-name=eth1\n"
	private  = "mode: 0600"
)

func matching(name, conditions string) string {
	return file(strings.Replace(name, "0", networkd+"0", 1), "[Match]\n"+conditions+"\n[Network]\nDHCP=yes\n")
}

func TestFilesOfNetworkd(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"another folder":   row(flatcar, file("▸/etc/systemd/networkd/a.network", eth1), "move it there"),
		"a drop-in's name": row(flatcar, file("▸"+networkd+"a.network.d/mtu", "[Link]"), "end in .conf"),
		"a netdev's name":  row(flatcar, file("▸"+networkd+"br0", "[NetDev]"), "end its name in .netdev"),
		"a private drop-in": row(flatcar,
			file(networkd+"zz-default.network.d/a.conf", "[Link]", "mode: ▸0640"), "networkd-unreadable"),
		"no equals sign":      row(flatcar, file(networkd+"a.network", eth1+"▸DNS 192.0.2.53"), "ignores the line"),
		"a match taken back":  row(flatcar, file("▸"+networkd+"a.network", "[Match]\nName=a\nName="), "no condition"),
		"match in lower case": row(flatcar, file("▸"+networkd+"a.network", "[match]\nName=a"), "no condition"),
	})
	verifytest.PassRows(t, rows{
		"as Windows saves it": passes(flatcar,
			file(networkd+"a.network", "\uFEFF; storage\r\n"+strings.ReplaceAll(eth1, "\n", "\r\n"))),
		"a continued line": passes(flatcar, file(networkd+"a.network", eth1+"DNS=192.0.2.53 \\\n# b\n 192.0.2.54\n")),
		"a match in a drop-in": passes(flatcar,
			both(file(networkd+"a.network", "[Network]"), file(networkd+"a.network.d/a.conf", eth1))),
		"a secret for the group": passes(flatcar,
			file(networkd+"wg.netdev", "[NetDev]\nName=wg0", "mode: 0640", "group: {name: systemd-network}")),
		"a key beside them": passes(flatcar, file(networkd+"wg.key", "c2VjcmV0=", private)),
		"a template":        passes(flatcar, file(networkd+"a.network.in", eth1)),
		"a download": passes(flatcar,
			verifytest.File(networkd+"a.network", "contents: {source: 'https://a/b'}")),
		"a static node, no DHCP": passes(static, link(networkd+"zz-default.network", "/dev/null")),
	})
}

func TestLinksThatAFileMatches(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"all but one":            row(flatcar, matching("▸00-a.network", "Name=!eth1"), "also selects flannel.1"),
		"the overlay and a link": row(static, matching("▸00-a.network", "Name=*"), "networkd-takes-overlay"),
		"a veth is Ethernet":     row(flatcar, matching("▸00-a.network", "Type=ether"), "also selects veth"),
		"a pattern":              row(static, matching("▸05-a.network", "Name=en* eth[!1]"), "matches eth0"),
		"any NIC":                row(byMAC, matching("▸05-a.network", "Name=*"), "matches 52:54:00:00:00:11"),
		"a MAC address":          row(byMAC, matching("▸05-a.network", "MACAddress=52-54-00-00-00-11"), "takes-link"),
		"a bond's member":        row(bonded, matching("▸05-a.network", "Name=eno2"), "10-parbake-member2.network.d"),
	})
	verifytest.PassRows(t, rows{
		"NICs only":           passes(flatcar, matching("00-a.network", "Type=ether\nKind=!*")),
		"a driver":            passes(static, matching("00-a.network", "Name=*\nDriver=mlx5_core")),
		"another NIC":         passes(static, matching("00-a.network", "Name=eth1")),
		"a name unknown here": passes(byMAC, matching("00-a.network", "Name=eth0")),
		"the other NICs":      passes(static, file(networkd+"20-a.network", "[Match]\nName=eth*")),
		"left alone":          passes(flatcar, matching("00-a.network", "Name=veth*\n[Link]\nUnmanaged=true")),
		"ours replaced":       passes(static, file(networkd+"10-parbake.network", "[Match]\nName=eth0")),
		"ours skipped":        passes(static+"skip: [network]\n", matching("00-a.network", "Name=eth0")),
	})
}

func TestFilesOfNetworkManager(t *testing.T) {
	keyfile := func(text string) string { return file(keyfiles+"a.nmconnection", text, private) }
	const rival = "[connection]\ntype=ethernet\ninterface-name=eth0\n"
	verifytest.ExpectRows(t, diag.Warning, rows{
		"open to the group":    row(fcos, file(keyfiles+"a", profile, "mode: ▸0640"), "has the mode 0640"),
		"another folder":       row(fcos, file("▸/etc/NetworkManager/a.nmconnection", profile, private), "move it"),
		"settings' name":       row(fcos, file("▸"+settings+"dns", "[main]"), "end in .conf"),
		"a blank after a type": row(fcos, keyfile("[connection]\n▸type=bond \n"), `unknown type "bond "`),
		"a variable": row(fcos,
			keyfile(profile+"[ipv4]\n▸method=manual\naddress1=${ip}/24"), "no valid address"),
		"a rival": row(fcos+static, file("▸"+keyfiles+"a.nmconnection", rival, private), "may pick either"),
		"a rival by MAC address": row(fcos+byMAC,
			file("▸"+keyfiles+"a", "[connection]\ntype=ethernet\n[ethernet]\nmac-address=52:54:00:00:00:11", private),
			"network-takes-link"),
	})
	verifytest.PassRows(t, rows{
		"CRLF and indentation": passes(fcos, keyfile("  [connection] \r\n  type = ethernet\r\n\r\n")),
		"read-only":            passes(fcos, file(keyfiles+"a", profile, "mode: 0400", "user: {name: root}")),
		"a certificate":        passes(fcos, file(keyfiles+"ca.pem", "-----BEGIN CERTIFICATE-----")),
		"the old address key":  passes(fcos, keyfile(profile+"[ipv4]\nmethod=manual\naddresses1=192.0.2.9;24;")),
		"DHCPv6":               passes(fcos, keyfile(profile+"[ipv6]\nmethod=dhcp")),
		"a bond's port":        passes(fcos, keyfile(profile+"master=b\nslave-type=bond\n[ipv4]\nmethod=manual")),
		"a spare":              passes(fcos+static, keyfile(rival+"autoconnect=false")),
		"ours, with our mode":  passes(fcos+static, file(keyfiles+"parbake.nmconnection", rival)),
		"no DHCP on the others": passes(fcos+static,
			file(settings+"a.conf", "[main]\nno-auto-default=*")),
	})
}

func TestAMessageDoesNotQuoteALineThatMayHoldAKey(t *testing.T) {
	problems := verifytest.Problems(t, rulecase.Files{
		rulecase.ClusterFile: fcos,
		rulecase.Snippet:     file(keyfiles+"a.nmconnection", profile+"psk: sesame", private),
	})
	if len(problems) != 1 || strings.Contains(problems[0].String(), "sesame") {
		t.Errorf("want one problem without the key, got: %s", problems)
	}
}
