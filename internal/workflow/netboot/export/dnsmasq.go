package export

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/pkg/cluster"
)

// dnsmasq returns reservations and boot files. It covers every node, since one
// that boots some other way still needs its address. Its tags keep it from
// touching other machines, or those of another cluster.
func dnsmasq(c *cluster.Cluster, url netboot.URL) []byte {
	var conf bytes.Buffer
	tag := "parbake_" + c.Name
	fmt.Fprintf(&conf, `# Cluster %[1]s, for a dnsmasq that has a dhcp-range on the boot network.

# iPXE goes to the entry script. Other firmware first loads iPXE from the TFTP root.
dhcp-userclass=set:parbake-ipxe,iPXE
dhcp-match=set:parbake-bios,option:client-arch,0
dhcp-match=set:parbake-amd64,option:client-arch,7
dhcp-match=set:parbake-amd64,option:client-arch,9
dhcp-match=set:parbake-arm64,option:client-arch,11
dhcp-boot=tag:%[2]s,tag:parbake-ipxe,%[3]s
dhcp-boot=tag:%[2]s,tag:!parbake-ipxe,tag:parbake-bios,undionly.kpxe
dhcp-boot=tag:%[2]s,tag:!parbake-ipxe,tag:parbake-amd64,snponly.efi
dhcp-boot=tag:%[2]s,tag:!parbake-ipxe,tag:parbake-arm64,ipxe-arm64.efi
`, c.Name, tag, url.Join(netboot.EntryPath))

	for _, n := range c.Nodes {
		further := extraReservations(n, tag)
		if len(n.MAC) == 0 && further == "" {
			continue
		}
		// The name stays in a comment: dnsmasq would read "ignore" or "12h" as an order.
		fmt.Fprintf(&conf, "\n# %s\n", n.Name)
		cards, addresses := reservation(n)
		if len(cards) > 0 {
			fmt.Fprintf(&conf, "dhcp-host=%s,set:%s,%s\n", strings.Join(cards, ","), tag, strings.Join(addresses, ","))
		}
		for _, mac := range n.MAC {
			if !slices.Contains(cards, mac.String()) {
				fmt.Fprintf(&conf, "dhcp-host=%s,set:%s\n", mac, tag)
			}
		}
		conf.WriteString(further)
	}
	return conf.Bytes()
}

// reservation returns a node's bare addresses, and the cards that ask for them.
// Cards that are up side by side must not share an address, but a bond may
// take the MAC of any member.
func reservation(n *cluster.Node) (cards, addresses []string) {
	addresses = bareAddresses(n.IP)
	if len(addresses) == 0 || len(n.MAC) == 0 {
		return nil, nil
	}
	if n.Link.Bond == nil {
		return []string{n.MAC[0].String()}, addresses
	}
	for _, member := range n.Link.Bond.Members {
		if mac, err := netboot.ParseMAC(member); err == nil {
			cards = append(cards, mac.String())
		}
	}
	if len(cards) == 0 { // the members go by name
		for _, mac := range n.MAC {
			cards = append(cards, mac.String())
		}
	}
	return cards, addresses
}

// extraReservations returns a line for each further link that expects an address and names its cards by MAC.
// dnsmasq uses a line only on the network that holds its address.
func extraReservations(n *cluster.Node, tag string) string {
	var lines strings.Builder
	for _, link := range n.ExtraConnections() {
		cards, addresses := link.MACs(), bareAddresses(link.IP)
		if len(cards) == 0 || len(addresses) == 0 {
			continue
		}
		// A bond takes the address of the first such member. The tag goes only to a card that boots the node.
		fields := []string{cards[0].String()}
		if slices.Contains(n.MAC, cards[0]) {
			fields = append(fields, "set:"+tag)
		}
		fmt.Fprintf(&lines, "dhcp-host=%s\n", strings.Join(append(fields, addresses...), ","))
	}
	return lines.String()
}

func bareAddresses(all []cluster.Address) (addresses []string) {
	for _, ip := range all {
		switch {
		case ip.IsStatic():
		case ip.Addr.Is6():
			addresses = append(addresses, "["+ip.Addr.String()+"]")
		default:
			addresses = append(addresses, ip.Addr.String())
		}
	}
	return addresses
}
