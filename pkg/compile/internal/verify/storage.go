package verify

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// node is a file, a directory or a link.
type node struct {
	types.Node
	list string
	// keeps is set for a file with no contents of its own, which takes over a regular file that exists.
	keeps bool
}

func (c *checker) nodes() []node {
	var nodes []node
	for _, f := range c.config.Storage.Files {
		nodes = append(nodes, node{Node: f.Node, list: "files", keeps: f.Contents.Source == nil})
	}
	for _, d := range c.config.Storage.Directories {
		nodes = append(nodes, node{Node: d.Node, list: "directories"})
	}
	for _, l := range c.config.Storage.Links {
		nodes = append(nodes, node{Node: l.Node, list: "links"})
	}
	return nodes
}

// checkPayloads decodes every file as Ignition will.
func (c *checker) checkPayloads() {
	for _, f := range c.config.Storage.Files {
		origin := c.origin(f.Path)
		var whole []byte
		for _, part := range append([]types.Resource{f.Contents}, f.Append...) {
			data, err := payload.Decode(part)
			switch {
			case err != nil:
				c.errorf(origin, "contents.compression", "%s cannot be unpacked (%v); remove compression unless the contents are gzip already", f.Path, err)
			case payload.IsRemote(part):
				if c.static {
					c.warnf(origin, "contents.source", "Ignition downloads %s before the node's static address exists, so it needs DHCP or an ip= kernel argument; bake it in with local", f.Path)
				}
			case part.Verification.Hash != nil && !hashMatches(*part.Verification.Hash, data):
				c.errorf(origin, "contents.verification.hash", "the contents of %s hash to sha256-%x; correct the hash, or remove it", f.Path, sha256.Sum256(data))
			}
			whole = append(whole, data...)
		}
		if first, _, _ := bytes.Cut(whole, []byte("\n")); bytes.HasPrefix(first, []byte("#!")) && bytes.HasSuffix(first, []byte("\r")) {
			c.errorf(origin, "contents.local", "the script %s has Windows line endings, so Linux would not find its interpreter; save it with LF", f.Path)
		}
		c.texts[f.Path] = string(whole)
	}
}

func hashMatches(hash string, data []byte) bool {
	return strings.EqualFold(hash, fmt.Sprintf("sha256-%x", sha256.Sum256(data))) || strings.EqualFold(hash, fmt.Sprintf("sha512-%x", sha512.Sum512(data)))
}

func (c *checker) checkPaths() {
	nodes := c.nodes()
	byRealPath := make(map[string]node, len(nodes))
	for _, n := range nodes {
		c.checkWritable(n)
		c.checkShipped(n)
		realPath := c.OS.RealPath(n.Path)
		if other, taken := byRealPath[realPath]; taken {
			c.errorf(c.origin(n.Path, other.Path), "path", "%s and %s are one path on %s, and Ignition would stop; use one spelling", other.Path, n.Path, c.OS.Title)
		}
		byRealPath[realPath] = n
	}
	for _, n := range nodes {
		for dir := path.Dir(c.OS.RealPath(n.Path)); len(dir) > 1; dir = path.Dir(dir) {
			if above, ok := byRealPath[dir]; ok && above.list != "directories" {
				c.errorf(c.origin(n.Path, above.Path), "path", "%s lies below %s, which this config makes a %s; use a path in a real directory",
					n.Path, above.Path, strings.TrimSuffix(above.list, "s"))
			}
		}
	}
	for _, u := range c.config.Systemd.Units {
		written := map[string]bool{plan.UnitDir + u.Name: u.Contents != nil}
		for _, dropIn := range u.Dropins {
			written[plan.UnitDir+u.Name+".d/"+dropIn.Name] = true
		}
		for unitPath, isWritten := range written {
			if _, clash := byRealPath[unitPath]; clash && isWritten {
				c.errorf(c.origin(unitPath), "path", "%s is also written as a unit or drop-in; to replace that, list it under systemd.units", unitPath)
			}
		}
	}
}

// checkShipped refuses an entry that would meet one of the system's own files or links.
func (c *checker) checkShipped(n node) {
	if util.IsTrue(n.Overwrite) {
		return
	}
	origin, realPath := c.origin(n.Path), c.OS.RealPath(n.Path)
	switch {
	// A link over a link passes if both have one target, and the system's is not known.
	case slices.Contains(c.OS.ShippedLinks, realPath) && n.list != "links":
		c.errorf(origin, "path", "%s is a symbolic link on %s, and Ignition stops at one; "+
			"give the file's whole contents, with overwrite: true", n.Path, c.OS.Title)
	case slices.Contains(c.OS.Shipped, realPath) && !n.keeps:
		c.errorf(origin, "overwrite", "%s already exists on %s, so Ignition would stop; "+
			"set overwrite: true, or use append", n.Path, c.OS.Title)
	}
}

func (c *checker) checkWritable(n node) {
	origin := c.origin(n.Path)
	ownMount := slices.ContainsFunc(c.config.Storage.Filesystems, func(f types.Filesystem) bool {
		return f.Path != nil && strings.HasPrefix(n.Path+"/", strings.TrimSuffix(*f.Path, "/")+"/")
	})
	target, isAlias := c.OS.Aliases[n.Path]
	replacesAlias := util.IsTrue(n.Overwrite) && strings.HasPrefix(n.Path, "/etc/")
	switch vanishing, readOnly := c.OS.VanishingTree(n.Path), c.OS.ReadOnlyTree(n.Path); {
	case isAlias && !replacesAlias:
		c.errorf(origin, "path", "%s is a symbolic link on %s, and Ignition stops at one; use %s", n.Path, c.OS.Title, target)
	case ownMount:
	case strings.HasPrefix(n.Path, "/run/flannel/"):
		c.errorf(origin, "path", "%s would not survive boot; flanneld writes it, so remove this entry", n.Path)
	case vanishing != "":
		c.errorf(origin, "path", "%s would not survive boot, since %s is mounted later; use /etc/tmpfiles.d, /etc/sysctl.d or a udev rule", n.Path, vanishing)
	case readOnly == "/boot":
		c.errorf(origin, "path", "%s: %s does not mount /boot for Ignition, which would stop; "+
			"add /dev/disk/by-label/boot to storage.filesystems, with path: /boot and format: ext4",
			n.Path, c.OS.Title)
	case readOnly != "":
		c.errorf(origin, "path", "%s: %s is read-only on %s; put programs in %s, and other files under /etc or /var", n.Path, readOnly, c.OS.Title, c.OS.BinDir)
	}
}
