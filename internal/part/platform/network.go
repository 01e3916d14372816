package platform

// NetworkUnit returns the unit of the daemon that configures the system's links.
// Fedora CoreOS has no systemd-networkd, and no plugin for ifcfg files: config tests/kola/networking.
func (f *Facts) NetworkUnit() string {
	if f.Network == NM {
		return "NetworkManager.service"
	}
	return "systemd-networkd.service"
}
