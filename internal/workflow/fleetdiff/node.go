package fleetdiff

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/envfile"
	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/internal/workflow/userdata"
	"github.com/parbake/parbake/pkg/cluster"
)

const (
	// An installer's config sets up a system that lives for minutes. The node's own config is a file in it.
	installedConfig   = "/etc/parbake/install/node.ign"
	installerSettings = "/etc/parbake/install/settings.env"

	// baseDropIn is what bake --base adds. It belongs to the image and not to the node.
	baseDropIn = inspect.UnitDir + "/" + platform.SSHKeysUnit + ".d/" + userdata.BaseDropIn
)

// A node is one side of a match, decoded.
type node struct {
	// config is the node's own config, without its record.
	config inspect.Config
	// record is never nil. Unless hasRecord is set, a legacyReader has made it up from the config's files.
	record    *record.Record
	hasRecord bool
	image     imageSettings
	// target is known only of a node in a cluster file.
	target *osrelease.Target
}

func (n node) has(role cluster.Role) bool {
	return slices.Contains(n.record.Roles, string(role))
}

// A nodeReader decodes the configs of a fleet. It is not safe for concurrent use.
type nodeReader struct {
	decoder inspect.Decoder
	legacy  legacyReader
}

// read names the machine's source in its error.
func (r *nodeReader) read(m *machine, data []byte) (node, error) {
	n, err := r.decode(data)
	if err != nil {
		return n, fmt.Errorf("%s: %w", m.source, err)
	}
	return n, nil
}

func (r *nodeReader) decode(data []byte) (n node, err error) {
	config, err := r.decoder.Decode(data)
	if err != nil {
		return n, err
	}
	if installed := config.Get(installedConfig).Contents; installed != "" {
		n.image = imageOfInstaller(envfile.Parse(config.Get(installerSettings).Contents))
		config, err = r.decoder.Decode([]byte(installed))
		if err != nil {
			return n, fmt.Errorf("%s: %w", installedConfig, err)
		}
	}
	n.hasRecord = config.Has(record.Path)
	if n.hasRecord {
		n.record, err = record.Parse([]byte(config.Get(record.Path).Contents))
	} else {
		n.record = r.legacy.read(config)
	}
	n.config = slices.DeleteFunc(config, func(e inspect.Entry) bool {
		return e.Name == record.Path || e.Name == baseDropIn
	})
	return n, err
}
