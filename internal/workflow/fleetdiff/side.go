package fleetdiff

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/cluster"
)

// Side is a fleet before or after a change. The zero value has no machines.
type Side struct {
	machines []*machine
	// cluster is nil if the configs were built earlier, and nothing else is known of them.
	cluster *cluster.Cluster
	// single marks one config, which stands for its node and says nothing about others.
	single bool
}

// Len is the number of machines.
func (s Side) Len() int {
	return len(s.machines)
}

type machine struct {
	name string
	// source names the config in errors.
	source string
	config func() ([]byte, error)
	// node is nil for a config that was built earlier.
	node *cluster.Node
}

// Cluster is the side that a cluster file describes. Compile is called concurrently.
func Cluster(c *cluster.Cluster, compile func(*cluster.Node) ([]byte, error)) Side {
	side := Side{cluster: c}
	for _, n := range c.Nodes {
		side.machines = append(side.machines, &machine{
			name:   n.Name,
			source: n.Name,
			config: func() ([]byte, error) { return compile(n) },
			node:   n,
		})
	}
	return side
}

// Config is the side that is one Ignition config, read from path.
func Config(path string, config []byte) Side {
	only := &machine{
		name:   strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)),
		source: path,
		config: func() ([]byte, error) { return config, nil },
	}
	return Side{single: true, machines: []*machine{only}}
}

// Folder is the side that a folder of NODE.ign files holds.
func Folder(dir string) (Side, error) {
	manifest, err := outdir.ReadManifest(dir)
	switch {
	case err == nil && !manifest.Complete:
		return Side{}, fmt.Errorf("%s holds a build that was interrupted; build it again", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Side{}, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return Side{}, err
	}
	var side Side
	for _, file := range files {
		name, isConfig := strings.CutSuffix(file.Name(), ".ign")
		if !isConfig {
			continue
		}
		path := filepath.Join(dir, file.Name())
		side.machines = append(side.machines, &machine{
			name:   name,
			source: path,
			config: func() ([]byte, error) { return inspect.ReadFile(path) },
		})
	}
	if side.machines == nil {
		return side, fmt.Errorf("%s holds no .ign file; name a folder that parbake build wrote, or a cluster file", dir)
	}
	return side, nil
}
