package platform

// ExtensionUnits are shipped in system extensions, which are merged only after the first boot has applied its presets.
// Source: coreos/sysext in Flatcar's coreos-overlay.
func (f *Facts) ExtensionUnits() []string {
	if f != &flatcar {
		return nil
	}
	return []string{"containerd.service", "docker.service", "docker.socket"}
}
