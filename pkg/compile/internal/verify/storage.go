package verify

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// node is a file, a directory or a link.
type node struct {
	types.Node
	list string
}

func (c *checker) nodes() []node {
	var nodes []node
	for _, f := range c.config.Storage.Files {
		nodes = append(nodes, node{f.Node, "files"})
	}
	for _, d := range c.config.Storage.Directories {
		nodes = append(nodes, node{d.Node, "directories"})
	}
	for _, l := range c.config.Storage.Links {
		nodes = append(nodes, node{l.Node, "links"})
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

		if f.Overwrite != nil && *f.Overwrite {
			continue
		}
		if slices.Contains(c.OS.ShippedLinks, f.Path) {
			c.errorf(origin, "path", "%s is a symbolic link on %s, and Ignition stops at one; give the file's whole contents, with overwrite: true", f.Path, c.OS.Title)
		} else if f.Contents.Source != nil && slices.Contains(c.OS.Shipped, f.Path) {
			c.errorf(origin, "overwrite", "%s already exists on %s, so Ignition would stop; set overwrite: true, or use append", f.Path, c.OS.Title)
		}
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

func (c *checker) checkWritable(n node) {
	origin := c.origin(n.Path)
	ownMount := slices.ContainsFunc(c.config.Storage.Filesystems, func(f types.Filesystem) bool {
		return f.Path != nil && strings.HasPrefix(n.Path+"/", strings.TrimSuffix(*f.Path, "/")+"/")
	})
	target, isAlias := c.OS.Aliases[n.Path]
	switch vanishing, readOnly := c.OS.VanishingTree(n.Path), c.OS.ReadOnlyTree(n.Path); {
	case isAlias:
		c.errorf(origin, "path", "%s is a symbolic link on %s, and Ignition stops at one; use %s", n.Path, c.OS.Title, target)
	case ownMount:
	case strings.HasPrefix(n.Path, "/run/flannel/"):
		c.errorf(origin, "path", "%s would not survive boot; flanneld writes it, so remove this entry", n.Path)
	case vanishing != "":
		c.errorf(origin, "path", "%s would not survive boot, since %s is mounted later; use /etc/tmpfiles.d, /etc/sysctl.d or a udev rule", n.Path, vanishing)
	case readOnly != "":
		c.errorf(origin, "path", "%s: %s is read-only on %s; put programs in %s, and other files under /etc or /var", n.Path, readOnly, c.OS.Title, c.OS.BinDir)
	}
}

// checkOwners refuses the removal of an account that a file of ours belongs to.
func (c *checker) checkOwners() {
	for _, s := range c.snippets {
		for i, user := range s.Config.Passwd.Users {
			owns := slices.ContainsFunc(c.nodes(), func(n node) bool { return n.User.Name != nil && *n.User.Name == user.Name })
			if user.ShouldExist != nil && !*user.ShouldExist && owns {
				c.errorf(s.Doc, fmt.Sprintf("passwd.users.%d.should_exist", i), "the user %s owns files of this config, so Ignition would stop; keep the user", user.Name)
			}
		}
	}
}
