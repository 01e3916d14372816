package plan

import (
	"path"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// CNIDir holds the CNI plugins.
const CNIDir = "/opt/cni/bin"

// Reason explains a download, an image or a port, as an Item explains itself.
type Reason struct {
	Why      string
	Settings []string
	Effect   record.Effect
}

// Because gives the reason, as a sentence, and the settings that shaped it.
func (r *Reason) Because(why string, settings ...string) *Reason {
	r.Why = why
	r.Settings = settings
	return r
}

// OnChange says the least that it takes to bring another release of a download to a running node.
func (r *Reason) OnChange(effect record.Effect) { r.Effect = effect }

// Download is a file that the node fetches on first boot, and that parbake fetch caches and pins.
type Download struct {
	catalog.Download
	Reason
}

// Download has the node install a program, or those of an archive, before parbake-download.service ends.
func (p *Plan) Download(file catalog.Download) *Reason {
	d := &Download{Download: file}
	p.Downloads = append(p.Downloads, d)
	return &d.Reason
}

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

// Image is a container image that the node pulls.
type Image struct {
	Name string
	// Addon is set if the cluster chooses it, and not the node's own config.
	Addon bool
	// OfUser is set if the user names it, and Source then says where.
	OfUser bool
	Source diag.Position
	Reason
}

// Image declares an image that the node's config has it run.
func (p *Plan) Image(name string) *Reason { return p.addImage(&Image{Name: name}) }

// AddonImage declares an image that the node runs for one of the cluster's add-ons.
// It stays out of the node's record, since a new release of an add-on changes no worker.
func (p *Plan) AddonImage(name string) *Reason { return p.addImage(&Image{Name: name, Addon: true}) }

// UserImage declares an image that the user wants on the node. It stays out of the node's record.
func (p *Plan) UserImage(name string, at diag.Position) *Reason {
	return p.addImage(&Image{Name: name, OfUser: true, Source: at})
}

func (p *Plan) addImage(image *Image) *Reason {
	p.Images = append(p.Images, image)
	return &image.Reason
}

// Port is a port on which other machines reach the node, or a range of them.
type Port struct {
	record.Port
	Reason
	// Callers are the only nodes that connect to it. If there are none, any node or pod may.
	Callers []*cluster.Node
}

// From names the only nodes that connect to the port, so that a firewall keeps the others out.
// They must not be workers, since adding a worker changes no other node's config.
func (p *Port) From(callers []*cluster.Node) *Port {
	p.Callers = callers
	return p
}

// TCP declares a port.
func (p *Plan) TCP(port uint16) *Port { return p.PortRange(port, port, record.TCP) }

// UDP declares a port.
func (p *Plan) UDP(port uint16) *Port { return p.PortRange(port, port, record.UDP) }

// PortRange declares all ports from first to last.
func (p *Plan) PortRange(first, last uint16, protocol record.Protocol) *Port {
	port := &Port{Port: record.Port{First: first, Last: last, Protocol: protocol}}
	p.Ports = append(p.Ports, port)
	return port
}
