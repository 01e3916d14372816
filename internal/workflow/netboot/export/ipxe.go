package export

import (
	"strings"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/pkg/cluster"
)

// IPXE is a tree for any web server, with files for iPXE, PXELINUX, GRUB and
// dnsmasq. Nothing in it leads an unknown machine to a script.
var IPXE Format = ipxeTree{}

type ipxeTree struct{}

func configPath(node string) string { return "configs/" + node + ".ign" }
func scriptPath(node string) string { return "nodes/" + node + ".ipxe" }

// PXELINUX and GRUB look for these names on their own. 01 means Ethernet.
func pxelinuxPath(mac netboot.MAC) string { return "pxelinux.cfg/01-" + mac.Hyphens() }
func grubPath(mac netboot.MAC) string     { return "grub/grub.cfg-01-" + mac.Hyphens() }

func (ipxeTree) mirrorDir() string { return "artifacts" }

// The files at the top are written by every export, so any other there is another command's.
func (ipxeTree) owns(_ *Export, name string) bool { return strings.Contains(name, "/") }

func (ipxeTree) configURL(e *Export, t *netboot.Target) string { return e.URL.Join(configPath(t.Name)) }

func (ipxeTree) configInitrdPath(_ *Export, node string) string {
	return "configs/" + node + ".cpio.gz"
}

func (ipxeTree) shared(e *Export) []file {
	files := []file{
		public(netboot.EntryPath, netboot.EntryScript(e.URL)),
		public("dnsmasq.conf", dnsmasq(e.Cluster, e.URL)),
	}
	if e.Mirror.TLS() {
		return files
	}
	return append(files,
		public("pxelinux.cfg/default", []byte(netboot.PXELINUXDefault)),
		public("grub/grub.cfg", []byte(netboot.GRUBDefault)))
}

func (ipxeTree) files(e *Export, t *netboot.Target, boot netboot.Boot, config []byte) ([]file, error) {
	files := []file{private(configPath(t.Name), config), public(scriptPath(t.Name), boot.IPXE())}
	if e.URL.TLS() {
		// PXELINUX and GRUB could not load the config as an initrd.
		boot = e.bootWithConfigURL(t)
	}
	for _, mac := range t.MACs {
		files = append(files, public(netboot.MACPath(mac), netboot.ChainScript(e.URL.Join(scriptPath(t.Name)))))
		if e.Mirror.TLS() {
			continue
		}
		files = append(files, public(grubPath(mac), boot.GRUB()))
		if t.Arch == "amd64" {
			files = append(files, public(pxelinuxPath(mac), boot.PXELINUX()))
		}
	}
	return files, nil
}

func (ipxeTree) paths(_ *Export, n *cluster.Node) []string {
	paths := []string{configPath(n.Name), scriptPath(n.Name)}
	for _, mac := range netboot.MACs(n) {
		paths = append(paths, netboot.MACPath(mac), grubPath(mac), pxelinuxPath(mac))
	}
	return paths
}
