package verify

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// node is a file, a directory or a link.
type node struct {
	*types.Node
	// kind is one of those three words.
	kind string
	// realPath is where it lands, past the system's own links.
	realPath string
	// keeps is set for a file with no contents of its own, which takes over a regular file that exists.
	keeps bool
}

func nodesOf(config types.Config, system *platform.Facts) []node {
	storage := config.Storage
	nodes := make([]node, 0, len(storage.Files)+len(storage.Directories)+len(storage.Links))
	add := func(n *types.Node, kind string, keeps bool) {
		nodes = append(nodes, node{Node: n, kind: kind, realPath: system.RealPath(n.Path), keeps: keeps})
	}
	for i := range storage.Files {
		add(&storage.Files[i].Node, "file", storage.Files[i].Contents.Source == nil)
	}
	for i := range storage.Directories {
		add(&storage.Directories[i].Node, "directory", false)
	}
	for i := range storage.Links {
		add(&storage.Links[i].Node, "link", false)
	}
	return nodes
}

func (c *checker) checkPaths() {
	byRealPath := make(map[string]node, len(c.nodes))
	for _, n := range c.nodes {
		c.checkWritable(n)
		c.checkShipped(n)
		if other, taken := byRealPath[n.realPath]; taken {
			c.errorf(c.origin(n.Path, other.Path), "path",
				"%s and %s are one path on %s, and Ignition would stop; use one spelling",
				other.Path, n.Path, c.OS.Title)
		}
		byRealPath[n.realPath] = n
	}
	for _, n := range c.nodes {
		for dir := range platform.Parents(n.realPath) {
			if above, ok := byRealPath[dir]; ok && above.kind != "directory" {
				c.errorf(c.origin(n.Path, above.Path), "path",
					"%s lies below %s, which this config makes a %s; use a path in a real directory",
					n.Path, above.Path, above.kind)
			}
		}
	}
	for _, u := range c.config.Systemd.Units {
		c.checkNotAlsoAFile(u, byRealPath)
	}
	if origin := c.origin(record.Path); origin != nil && c.Has(record.Path) {
		c.errorf(origin, "path", "%s is parbake's record of the node's config; choose another path", record.Path)
	}
}

func (c *checker) checkNotAlsoAFile(u types.Unit, byRealPath map[string]node) {
	check := func(path string) {
		if _, clash := byRealPath[path]; clash {
			c.errorf(c.origin(path), "path",
				"%s is also written as a unit or drop-in; to replace that, list it under systemd.units", path)
		}
	}
	if u.Contents != nil {
		check(entry.UnitDir + u.Name)
	}
	for _, dropIn := range u.Dropins {
		check(entry.DropInPath(u.Name, dropIn.Name))
	}
}

// checkShipped refuses an entry that would meet one of the system's own files or links.
func (c *checker) checkShipped(n node) {
	if util.IsTrue(n.Overwrite) {
		return
	}
	switch {
	// A link over a link passes if both have one target, and the system's is not known.
	case slices.Contains(c.OS.ShippedLinks, n.realPath) && n.kind != "link":
		c.errorf(c.origin(n.Path), "path", "%s is a symbolic link on %s, and Ignition stops at one; "+
			"give the file's whole contents, with overwrite: true", n.Path, c.OS.Title)
	case slices.Contains(c.OS.Shipped, n.realPath) && !n.keeps:
		c.errorf(c.origin(n.Path), "overwrite", "%s already exists on %s, so Ignition would stop; "+
			"set overwrite: true, or use append", n.Path, c.OS.Title)
	}
}

func (c *checker) checkWritable(n node) {
	refuse := func(format string, args ...any) { c.errorf(c.origin(n.Path), "path", format, args...) }

	target, isAlias := c.OS.Aliases[n.Path]
	replacesAlias := util.IsTrue(n.Overwrite) && strings.HasPrefix(n.Path, "/etc/")
	if isAlias && !replacesAlias {
		refuse("%s is a symbolic link on %s, and Ignition stops at one; use %s", n.Path, c.OS.Title, target)
		return
	}
	if c.isOnOwnMount(n.Path) {
		return
	}
	vanishing := platform.VanishingTree(n.realPath)
	readOnly := c.OS.ReadOnlyTree(n.realPath)
	switch {
	case strings.HasPrefix(n.Path, "/run/flannel/"):
		refuse("%s would not survive boot; flanneld writes it, so remove this entry", n.Path)
	case vanishing != "":
		refuse("%s would not survive boot, since %s is mounted later; "+
			"use /etc/tmpfiles.d, /etc/sysctl.d or a udev rule", n.Path, vanishing)
	case readOnly == "/boot":
		refuse("%s: %s does not mount /boot for Ignition, which would stop; "+
			"add /dev/disk/by-label/boot to storage.filesystems, with path: /boot and format: ext4",
			n.Path, c.OS.Title)
	case readOnly != "":
		refuse("%s: %s is read-only on %s; put programs in %s, and other files under /etc or /var",
			n.Path, readOnly, c.OS.Title, c.OS.BinDir)
	}
}

// isOnOwnMount reports whether a path lies in a file system that the config has Ignition mount.
func (c *checker) isOnOwnMount(path string) bool {
	return slices.ContainsFunc(c.config.Storage.Filesystems, func(f types.Filesystem) bool {
		return f.Path != nil && strings.HasPrefix(path+"/", strings.TrimSuffix(*f.Path, "/")+"/")
	})
}
