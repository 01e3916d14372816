package export

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/netboot"
)

// IPXEMirror is the folder of the OS files in the tree that IPXE returns.
const IPXEMirror = "artifacts"

// IPXE returns a tree for any web server. Nothing in it leads an unknown
// machine to a pool's script.
func IPXE(site Site, targets []*netboot.Target) ([]File, error) {
	files := []File{
		public(netboot.EntryPath, netboot.EntryScript(site.URL)),
		public("dnsmasq.conf", dnsmasq(site, targets)),
	}
	// PXELINUX and GRUB load the OS files themselves, and have no TLS.
	otherLoaders := !site.Mirror.TLS()
	if otherLoaders {
		files = append(files,
			public("pxelinux.cfg/default", []byte(netboot.PXELINUXDefault)),
			public("grub/grub.cfg", []byte(netboot.GRUBDefault)))
	}
	for _, t := range targets {
		configPath, scriptPath := "configs/"+t.Name+".ign", "nodes/"+t.Name+".ipxe"
		boot, config, err := site.prepare(t, site.URL.Join(configPath))
		if err != nil {
			return nil, err
		}
		files = append(files, private(configPath, config), public(scriptPath, boot.IPXE()))
		for _, mac := range t.MACs {
			files = append(files, public(netboot.MACPath(mac), netboot.ChainScript(site.URL.Join(scriptPath))))
			if otherLoaders {
				// Both look for this name on their own. 01 means Ethernet.
				files = append(files, public("grub/grub.cfg-01-"+mac.Hyphens(), boot.GRUB()))
			}
			if otherLoaders && t.Arch == "amd64" {
				files = append(files, public("pxelinux.cfg/01-"+mac.Hyphens(), boot.PXELINUX()))
			}
		}
	}
	return files, nil
}

// dnsmasq returns reservations and boot files. Its tags keep it from touching
// other machines, or those of another cluster.
func dnsmasq(site Site, targets []*netboot.Target) []byte {
	var conf bytes.Buffer
	tag := "parbake-" + site.Cluster
	fmt.Fprintf(&conf, `# Cluster %[1]s, for a dnsmasq that has a dhcp-range on the boot network.

# iPXE goes to the entry script. Other firmware first loads iPXE from the TFTP root.
dhcp-userclass=set:parbake-ipxe,iPXE
dhcp-match=set:parbake-bios,option:client-arch,0
dhcp-match=set:parbake-amd64,option:client-arch,7
dhcp-match=set:parbake-amd64,option:client-arch,9
dhcp-match=set:parbake-arm64,option:client-arch,11
dhcp-boot=tag:%[2]s,tag:parbake-ipxe,%[3]s
dhcp-boot=tag:%[2]s,tag:!parbake-ipxe,tag:parbake-bios,undionly.kpxe
dhcp-boot=tag:%[2]s,tag:!parbake-ipxe,tag:parbake-amd64,ipxe.efi
dhcp-boot=tag:%[2]s,tag:!parbake-ipxe,tag:parbake-arm64,ipxe-arm64.efi
`, site.Cluster, tag, site.URL.Join(netboot.EntryPath))

	for _, t := range targets {
		if len(t.MACs) == 0 {
			continue
		}
		// The name stays in a comment: dnsmasq would read "ignore" or "12h" as an order.
		fmt.Fprintf(&conf, "\n# %s\n", t.Name)
		if len(t.Reservation.MACs) > 0 {
			fmt.Fprintf(&conf, "dhcp-host=%s\n", reservation(t.Reservation, tag))
		}
		for _, mac := range t.MACs {
			if !slices.Contains(t.Reservation.MACs, mac) {
				fmt.Fprintf(&conf, "dhcp-host=%s,set:%s\n", mac, tag)
			}
		}
	}
	return conf.Bytes()
}

func reservation(r netboot.Reservation, tag string) string {
	var fields []string
	for _, mac := range r.MACs {
		fields = append(fields, mac.String())
	}
	fields = append(fields, "set:"+tag)
	for _, address := range r.Addresses {
		if address.Is6() {
			fields = append(fields, "["+address.String()+"]")
		} else {
			fields = append(fields, address.String())
		}
	}
	return strings.Join(fields, ",")
}
