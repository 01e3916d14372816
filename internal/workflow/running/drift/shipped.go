package drift

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
)

func inEtc(at string) bool { return platform.InTree(at, "/etc") }

// pristine returns where the system keeps a path of /etc as it ships it.
func (c *comparison) pristine(at string) string {
	return c.os.PristineEtc + strings.TrimPrefix(at, "/etc")
}

// original returns what is at a path before Ignition writes any file, as far as the node can tell:
// the system's own /etc, and what useradd copies into a home.
func (c *comparison) original(at string) goal {
	var source string
	var owners access
	if inEtc(at) {
		source = c.pristine(at)
	} else if a, ok := c.accountWithHomeAbove(at); ok {
		source, owners = c.pristine("/etc/skel")+strings.TrimPrefix(at, a.home), a.owners
	} else {
		return goal{}
	}
	switch shipped := c.stat(source); shipped.kind {
	case regular:
		return goal{kind: regular, access: owners.or(shipped.access), copyOf: source}
	case directory:
		return goal{kind: directory, access: owners.or(shipped.access)}
	case symlink:
		return goal{kind: symlink, access: owners, target: shipped.target}
	}
	return goal{}
}

// shipsFilesIn reports whether a path of /etc is a directory that the system fills.
func (c *comparison) shipsFilesIn(at string) bool {
	return inEtc(at) && c.stat(c.pristine(at)).kind == directory && len(c.sample(c.pristine(at))) > 0
}

// standardDirectories are kept on any system. Source: the Filesystem Hierarchy Standard 3.0.
var standardDirectories = []string{
	"/home", "/opt", "/srv", "/var", "/var/cache", "/var/lib", "/var/local", "/var/opt", "/var/spool", "/var/tmp",
}

// shipsDirectory reports whether a node has a directory even if no config names it.
func (c *comparison) shipsDirectory(at string) bool {
	if inEtc(at) {
		return c.stat(c.pristine(at)).kind == directory
	}
	return c.os.ShipsDirectory(at) ||
		slices.Contains(standardDirectories, at) ||
		slices.Contains(c.os.Mounts, at) ||
		slices.ContainsFunc(c.accounts(), func(a account) bool { return a.home == at }) ||
		c.original(at).kind == directory ||
		c.shippedTmpfiles().makeDirectory(at)
}
