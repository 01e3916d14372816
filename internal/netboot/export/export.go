// Package export turns targets into files for a site's own boot server.
package export

import (
	"fmt"
	"io/fs"

	"github.com/parbake/parbake/internal/netboot"
)

// A File belongs at Path below the output folder.
type File struct {
	Path string
	Mode fs.FileMode
	Data []byte
}

func public(path string, data []byte) File  { return File{Path: path, Mode: 0o644, Data: data} }
func private(path string, data []byte) File { return File{Path: path, Mode: 0o600, Data: data} }

// A Site says where machines will find things.
type Site struct {
	Cluster string
	// URL is the address of the exported files.
	URL netboot.URL
	// Mirror is the address of the OS files.
	Mirror netboot.URL
}

// prepare returns a target's boot and its config, which will be at configURL.
func (s Site) prepare(t *netboot.Target, configURL string) (netboot.Boot, []byte, error) {
	boot := t.Boot(netboot.Source{Mirror: s.Mirror, Config: configURL})
	if err := boot.Check(); err != nil {
		return boot, nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	config, err := t.Ignition(netboot.Installer{Mirror: s.Mirror})
	return boot, config, err
}
