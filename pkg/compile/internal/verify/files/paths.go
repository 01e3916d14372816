package files

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

func checkPaths(c *merged.Config) {
	byRealPath := make(map[string]merged.Path, len(c.Paths))
	for _, n := range c.Paths {
		checkWritable(c, n)
		checkShipped(c, n)
		if other, taken := byRealPath[n.RealPath]; taken {
			c.Report(rule.PathClash, c.At("path", n.Path, other.Path),
				"%s and %s are one path on %s, and Ignition would stop; use one spelling",
				other.Path, n.Path, c.OS.Title)
		}
		byRealPath[n.RealPath] = n
	}
	for _, n := range c.Paths {
		for dir := range platform.Parents(n.RealPath) {
			if above, ok := byRealPath[dir]; ok && above.Kind != merged.Directory {
				c.Report(rule.PathThroughLink, c.At("path", n.Path, above.Path),
					"%s lies below %s, which this config makes a %s; use a path in a real directory",
					n.Path, above.Path, above.Kind)
			}
		}
	}
	for _, u := range c.Systemd.Units {
		checkNotAlsoAFile(c, u, byRealPath)
	}
	if c.FromSnippet(record.Path) && c.Has(record.Path) {
		c.Report(rule.PathClash, c.At("path", record.Path),
			"%s is parbake's record of the node's config; choose another path", record.Path)
	}
}

func checkNotAlsoAFile(c *merged.Config, u types.Unit, byRealPath map[string]merged.Path) {
	check := func(path string) {
		if _, clash := byRealPath[path]; clash {
			c.Report(rule.PathClash, c.At("path", path),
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
func checkShipped(c *merged.Config, n merged.Path) {
	if util.IsTrue(n.Overwrite) {
		return
	}
	switch {
	// A link over a link passes if both have one target, and the system's is not known.
	case slices.Contains(c.OS.ShippedLinks, n.RealPath) && n.Kind != merged.Link:
		c.Report(rule.PathThroughLink, c.At("path", n.Path), "%s is a symbolic link on %s, and Ignition stops at one; "+
			"give the file's whole contents, with overwrite: true", n.Path, c.OS.Title)
	case slices.Contains(c.OS.Shipped, n.RealPath) && !n.Keeps:
		c.Report(rule.PathShipped, c.At("overwrite", n.Path), "%s already exists on %s, so Ignition would stop; "+
			"set overwrite: true, or use append", n.Path, c.OS.Title)
	}
}

func checkWritable(c *merged.Config, n merged.Path) {
	refuse := func(r rule.Rule, format string, args ...any) { c.Report(r, c.At("path", n.Path), format, args...) }

	target, isAlias := c.OS.Aliases[n.Path]
	replacesAlias := util.IsTrue(n.Overwrite) && strings.HasPrefix(n.Path, "/etc/")
	if isAlias && !replacesAlias {
		refuse(rule.PathThroughLink,
			"%s is a symbolic link on %s, and Ignition stops at one; use %s", n.Path, c.OS.Title, target)
		return
	}
	if isOnOwnMount(c, n.Path) {
		return
	}
	vanishing := platform.VanishingTree(n.RealPath)
	readOnly := c.OS.ReadOnlyTree(n.RealPath)
	switch {
	case strings.HasPrefix(n.Path, "/run/flannel/"):
		refuse(rule.PathVanishes, "%s would not survive boot; flanneld writes it, so remove this entry", n.Path)
	case vanishing != "":
		refuse(rule.PathVanishes, "%s would not survive boot, since %s is mounted later; "+
			"use /etc/tmpfiles.d, /etc/sysctl.d or a udev rule", n.Path, vanishing)
	case readOnly == "/boot":
		refuse(rule.PathReadOnly, "%s: %s does not mount /boot for Ignition, which would stop; "+
			"add /dev/disk/by-label/boot to storage.filesystems, with path: /boot and format: ext4",
			n.Path, c.OS.Title)
	case readOnly != "":
		refuse(rule.PathReadOnly, "%s: %s is read-only on %s; put programs in %s, and other files under /etc or /var",
			n.Path, readOnly, c.OS.Title, c.OS.BinDir)
	}
}

// isOnOwnMount reports whether a path lies in a file system that the config has Ignition mount.
func isOnOwnMount(c *merged.Config, path string) bool {
	return slices.ContainsFunc(c.Storage.Filesystems, func(f types.Filesystem) bool {
		return f.Path != nil && strings.HasPrefix(path+"/", strings.TrimSuffix(*f.Path, "/")+"/")
	})
}
