package merged

import (
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
)

// PathKind is what stands at a path, in the word that messages use.
type PathKind string

// The kinds.
const (
	File      PathKind = "file"
	Directory PathKind = "directory"
	Link      PathKind = "link"
)

// Path is a file, a directory or a link.
type Path struct {
	*types.Node
	Kind PathKind
	// RealPath is where it lands, past the system's own links.
	RealPath string
	// Mode is nil for a link, and where the config leaves it to Ignition.
	Mode *int
	// Target is set for a link.
	Target *string
	// Keeps is set for a file with no contents of its own, which takes over a regular file that exists.
	Keeps bool
}

func pathsOf(storage types.Storage, system *platform.Facts) []Path {
	paths := make([]Path, 0, len(storage.Files)+len(storage.Directories)+len(storage.Links))
	for i := range storage.Files {
		f := &storage.Files[i]
		paths = append(paths, Path{Node: &f.Node, Kind: File, Mode: f.Mode, Keeps: f.Contents.Source == nil})
	}
	for i := range storage.Directories {
		d := &storage.Directories[i]
		paths = append(paths, Path{Node: &d.Node, Kind: Directory, Mode: d.Mode})
	}
	for i := range storage.Links {
		l := &storage.Links[i]
		paths = append(paths, Path{Node: &l.Node, Kind: Link, Target: l.Target})
	}
	for i := range paths {
		paths[i].RealPath = system.RealPath(paths[i].Path)
	}
	return paths
}

// Find returns what the config writes at a path, however either of them spells it.
func (c *Config) Find(path string) (Path, bool) {
	realPath := c.OS.RealPath(path)
	for _, p := range c.Paths {
		if p.RealPath == realPath {
			return p, true
		}
	}
	return Path{}, false
}
