// Package netboottest makes targets for the tests of the netboot packages.
package netboottest

import (
	"encoding/json"

	"github.com/parbake/parbake/internal/workflow/netboot"
)

// MAC returns 52:54:00:00:00:n.
func MAC(n byte) netboot.MAC { return netboot.MAC{0x52, 0x54, 0, 0, 0, n} }

// Config is what the targets of this package give in place of Ignition.
type Config struct {
	Name      string
	Installer netboot.Installer
}

// Live returns a Flatcar node that runs from memory, with the numbered MACs.
func Live(name string, macs ...byte) *netboot.Target {
	t := &netboot.Target{
		Name: name, OS: "flatcar", Arch: "amd64",
		Files: netboot.Files{Kernel: "os.example/vmlinuz", Initrd: "os.example/image.cpio.gz"},
		Ignition: func(installer netboot.Installer) ([]byte, error) {
			return json.Marshal(Config{Name: name, Installer: installer})
		},
		ConfigInitrd: func(ignition []byte) ([]byte, error) { return append([]byte("initrd "), ignition...), nil },
	}
	for _, n := range macs {
		t.MACs = append(t.MACs, MAC(n))
	}
	return t
}

// Installing returns a node that installs to /dev/sda.
func Installing(name string, macs ...byte) *netboot.Target {
	t := Live(name, macs...)
	t.InstallDisk = "/dev/sda"
	return t
}

// Pool returns a pool that installs to /dev/sda, and takes unknown machines up to a size.
func Pool(name string, size int, macs ...byte) *netboot.Target {
	t := Installing(name, macs...)
	t.Pool = true
	t.AdoptsUpTo = size
	return t
}
