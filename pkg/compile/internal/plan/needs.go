package plan

import (
	"path"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/record"
)

// CNIDir holds the CNI plugins.
const CNIDir = "/opt/cni/bin"

// Download is a file that the node fetches on first boot, and that parbake fetch caches and pins.
type Download struct {
	catalog.Download
	// Settings are the keys of the cluster file that choose it.
	Settings []string
	Effect   record.Effect
}

// Download has the node install a program, or those of an archive, before parbake-download.service ends.
func (p *Plan) Download(file catalog.Download, settings ...string) *Download {
	d := &Download{Download: file, Settings: settings, Effect: Reboot}
	p.Downloads = append(p.Downloads, d)
	return d
}

// OnChange says the least that it takes to bring another release to a running node.
func (d *Download) OnChange(effect record.Effect) { d.Effect = effect }

// Programs returns the paths at which a download ends up. For the CNI plugins that is their directory.
func (p *Plan) Programs(d catalog.Download) []string {
	if d.CNI {
		return []string{CNIDir}
	}
	if len(d.Members) == 0 {
		return []string{p.OS.BinDir + "/" + d.Name}
	}
	var paths []string
	for _, member := range d.Members {
		paths = append(paths, p.OS.BinDir+"/"+path.Base(member))
	}
	return paths
}

// Image declares a container image that the node's config has it run, and returns its name.
func (p *Plan) Image(name string) string {
	p.Images = append(p.Images, name)
	return name
}

// AddonImage declares an image that the node runs for one of the cluster's add-ons.
// It stays out of the node's record, since a new release of an add-on changes no worker.
func (p *Plan) AddonImage(name string) { p.AddonImages = append(p.AddonImages, name) }

// TCP declares ports on which other machines reach the node.
func (p *Plan) TCP(ports ...uint16) {
	for _, port := range ports {
		p.PortRange(port, port, record.TCP)
	}
}

// UDP declares a port on which other machines reach the node.
func (p *Plan) UDP(port uint16) { p.PortRange(port, port, record.UDP) }

// PortRange declares all ports from first to last.
func (p *Plan) PortRange(first, last uint16, protocol record.Protocol) {
	p.Ports = append(p.Ports, record.Port{First: first, Last: last, Protocol: protocol})
}
