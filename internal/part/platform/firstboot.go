package platform

import "slices"

// accountFiles are written by useradd and groupadd, and the last by Ignition itself, for LUKS volumes.
var accountFiles = []string{
	"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid", "/etc/crypttab",
}

// HasOtherWriters reports whether a first boot finds more in a file than the node can tell afterwards.
// Flatcar keeps no copy of its OEM partition, which has the boot loader's settings.
func (f *Facts) HasOtherWriters(realPath string) bool {
	return slices.Contains(accountFiles, realPath) || f.MountOf(realPath) == "/oem"
}

// ExtensionUnits are shipped in system extensions, which are merged only after the first boot has applied its presets.
// Source: coreos/sysext in Flatcar's coreos-overlay.
func (f *Facts) ExtensionUnits() []string {
	if f != &flatcar {
		return nil
	}
	return []string{"containerd.service", "docker.service", "docker.socket"}
}
