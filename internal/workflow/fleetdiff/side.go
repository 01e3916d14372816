// Package fleetdiff answers what a change will do, and to which machines: it compares
// two sets of configs, groups the nodes that change alike, and plans the re-imaging.
package fleetdiff

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/cluster"
)

// Side is a fleet before or after a change. The zero value has no machines.
type Side struct {
	machines []*machine
	// cluster is nil if the configs were built earlier, and nothing else is known of them.
	cluster *cluster.Cluster
	// lone marks a single config, which stands for its node and says nothing about others.
	lone bool
}

// Len is the number of machines.
func (s Side) Len() int { return len(s.machines) }

type machine struct {
	name string
	// source names the config in errors.
	source string
	config func() ([]byte, error)
	node   *cluster.Node
}

// Cluster is the side that a cluster file describes. Compile is called concurrently.
func Cluster(c *cluster.Cluster, compile func(*cluster.Node) ([]byte, error)) Side {
	side := Side{cluster: c}
	for _, n := range c.Nodes {
		side.machines = append(side.machines, &machine{n.Name, n.Name, func() ([]byte, error) { return compile(n) }, n})
	}
	return side
}

// Config is the side that is one Ignition config, read from path.
func Config(path string, config []byte) Side {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return Side{lone: true, machines: []*machine{{name: name, source: path, config: func() ([]byte, error) { return config, nil }}}}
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
		if name, ok := strings.CutSuffix(file.Name(), ".ign"); ok {
			path := filepath.Join(dir, file.Name())
			side.machines = append(side.machines, &machine{name: name, source: path, config: func() ([]byte, error) { return inspect.ReadFile(path) }})
		}
	}
	if side.machines == nil {
		return side, fmt.Errorf("%s holds no .ign file; name a folder that parbake build wrote, or a cluster file", dir)
	}
	return side, nil
}

// match is one node on both sides. It is nil on the side that lacks it.
type match struct{ before, after *machine }

func (m match) name() string { return cmp.Or(m.after, m.before).name }

// matchUp pairs the machines by name, in natural order.
func matchUp(before, after Side) ([]match, error) {
	if after.lone && before.Len() == 0 {
		return []match{{after: after.machines[0]}}, nil
	}
	if before.lone && after.lone {
		return []match{{before.machines[0], after.machines[0]}}, nil
	}
	byName := map[string]match{}
	for _, m := range before.machines {
		byName[m.name] = match{before: m}
	}
	for _, m := range after.machines {
		byName[m.name] = match{byName[m.name].before, m}
	}
	for _, side := range []Side{before, after} {
		if !side.lone {
			continue
		}
		lone := side.machines[0]
		if m := byName[lone.name]; m.before != nil && m.after != nil {
			return []match{m}, nil
		}
		return nil, fmt.Errorf("%s is compared with the node of the same name, and the other side has no node %q; name the file after its node", lone.source, lone.name)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b match) int { return compareNatural(a.name(), b.name()) }), nil
}

// imageEntry holds what decides a node's image without showing in its config.
func imageEntry(c, other *cluster.Cluster, n *cluster.Node) inspect.Entry {
	release := osrelease.Of(c, n)
	settings := [][2]string{
		{"os", release.OS},
		{"osChannel", release.Channel},
		{"osVersion", release.Version},
		{"arch", release.Arch},
		{"installDisk", n.InstallDisk},
	}
	// Both sides are compiled with one set of keys, so only the locks can tell that these differ.
	for _, name := range sharedAuthorities(c, other) {
		settings = append(settings, [2]string{"authority " + name, c.Lock.Authorities[name]})
	}
	return imageSettings(settings)
}

func imageSettings(settings [][2]string) inspect.Entry {
	var text strings.Builder
	for _, setting := range settings {
		if key, value := setting[0], setting[1]; value != "" {
			text.WriteString(key + ": " + value + "\n")
		}
	}
	return inspect.Entry{Kind: "settings", Name: "image", Contents: text.String()}
}

// sharedAuthorities lists those that both locks name: a cluster that was never built has none yet.
func sharedAuthorities(a, b *cluster.Cluster) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.Lock.Authorities)), func(name string) bool { return b.Lock.Authorities[name] == "" })
}
