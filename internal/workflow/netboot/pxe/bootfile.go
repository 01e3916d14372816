package pxe

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"github.com/parbake/parbake/internal/workflow/netboot"
)

// bootFile chooses between the entry script and iPXE itself. The iPXE in a
// network card's ROM is often cut down, and gets ours like any other firmware.
func (s *Server) bootFile(request *dhcpv4.DHCPv4, f *firmware) (file, client string, err error) {
	mac := netboot.MAC(request.ClientHWAddr)
	isIPXE, lacks := s.inspectIPXE(request, f)
	switch {
	case isIPXE && lacks == "":
		s.loaded.remove(mac)
		return s.URL.Join(netboot.EntryPath), "iPXE on " + f.name, nil
	case isIPXE && s.loaded.has(mac):
		// This is our own build, which would go on loading itself for ever.
		return "", "", fmt.Errorf("the iPXE for %s was built without %s; name another with --ipxe-dir", f.name, lacks)
	case s.Programs[f] == nil:
		return "", "", fmt.Errorf("there is no iPXE for %s; name a folder with --ipxe-dir", f.name)
	}
	return mac.Hyphens() + "/" + f.file, f.name, nil
}

func firmwareOf(request *dhcpv4.DHCPv4, target *netboot.Target) (*firmware, error) {
	kind := iana.INTEL_X86PC // the oldest firmware does not say
	if kinds := request.ClientArch(); len(kinds) > 0 {
		kind = kinds[0]
	}
	f := firmwareByType[kind]
	if f == nil {
		return nil, fmt.Errorf("its firmware (%s) cannot boot this system", kind)
	}
	if f.arch != target.Arch {
		return nil, fmt.Errorf("its firmware is %s, and the cluster file says arch: %s", f.name, target.Arch)
	}
	return f, nil
}

// What iPXE says of itself inside DHCP option 175.
const (
	featureHTTP    = 0x13
	featureHTTPS   = 0x14
	featureBzImage = 0x18
	featureEFI     = 0x24
)

// inspectIPXE reports whether the client is iPXE, and names a feature that it would miss.
func (s *Server) inspectIPXE(request *dhcpv4.DHCPv4, f *firmware) (isIPXE bool, lacks string) {
	features := dhcpv4.Options{}
	if features.FromBytes(request.Options.Get(dhcpv4.OptionEtherboot)) != nil || len(features) == 0 {
		return false, ""
	}
	switch {
	case features[featureHTTP] == nil && !s.URL.TLS():
		lacks = "HTTP"
	case features[featureHTTPS] == nil && s.URL.TLS():
		lacks = "HTTPS"
	case features[featureBzImage] == nil && f == bios:
		lacks = "bzImage support"
	case features[featureEFI] == nil && f != bios:
		lacks = "EFI support"
	}
	return true, lacks
}

// recentTime covers a start of iPXE and its attempts at DHCP.
const recentTime = time.Minute

// recentMACs is a set that forgets its members after recentTime.
type recentMACs struct {
	mu    sync.Mutex
	added map[netboot.MAC]time.Time
}

func (r *recentMACs) add(mac netboot.MAC) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.added == nil {
		r.added = map[netboot.MAC]time.Time{}
	}
	maps.DeleteFunc(r.added, func(_ netboot.MAC, added time.Time) bool { return time.Since(added) >= recentTime })
	r.added[mac] = time.Now()
}

func (r *recentMACs) remove(mac netboot.MAC) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.added, mac)
}

func (r *recentMACs) has(mac netboot.MAC) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.added[mac]) < recentTime
}
