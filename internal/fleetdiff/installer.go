package fleetdiff

import (
	"fmt"

	"github.com/parbake/parbake/internal/inspect"
)

// An installer's config sets up a system that lives for minutes. The node's own config is a file in it.
const (
	installedConfig   = "/etc/parbake/install/node.ign"
	installerSettings = "/etc/parbake/install/settings.env"
)

// decoded is a node's own config.
type decoded struct {
	config inspect.Config
	// image is what the installer writes, and where. It has no name if the config came without an installer.
	image inspect.Entry
}

func (w *worker) decode(m *machine, data []byte) (decoded, error) {
	outer, err := w.decoder.Decode(data)
	if err != nil {
		return decoded{}, fmt.Errorf("%s: %w", m.source, err)
	}
	installed := contents(outer, installedConfig)
	if installed == "" {
		return decoded{config: outer}, nil
	}
	config, err := w.decoder.Decode([]byte(installed))
	if err != nil {
		return decoded{}, fmt.Errorf("%s: %s: %w", m.source, installedConfig, err)
	}
	setting := func(name string) string { return variable(outer, installerSettings, name) }
	return decoded{config, imageSettings([][2]string{
		{"os", setting("SYSTEM")},
		{"osChannel", setting("CHANNEL")},
		{"osVersion", setting("VERSION")},
		{"board", setting("BOARD")},
		{"installDisk", setting("DISK")},
	})}, nil
}
