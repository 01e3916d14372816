package fleetdiff

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/userdata"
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
		return decoded{config: withoutBaseDropIn(outer)}, nil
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

// withoutBaseDropIn leaves out what bake --base adds, which belongs to the image and not to the node.
func withoutBaseDropIn(config inspect.Config) inspect.Config {
	const path = inspect.UnitDir + "/" + platform.SSHKeysUnit + ".d/" + userdata.BaseDropIn
	if i := slices.IndexFunc(config, func(e inspect.Entry) bool { return e.Name == path }); i >= 0 {
		return slices.Concat(config[:i], config[i+1:])
	}
	return config
}
