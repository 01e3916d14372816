package files

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// indexPaths reports the entries that land on one path.
func (r *root) indexPaths() {
	r.byRealPath = make(map[string]*merged.Path, len(r.Paths))
	for i, p := range r.Paths {
		if other, taken := r.byRealPath[p.RealPath]; taken {
			r.report(rule.PathClash, r.At("path", p.Path, other.Path),
				"%s and %s are one path on %s, and Ignition would stop; use one spelling",
				other.Path, p.Path, r.OS.Title)
		}
		r.byRealPath[p.RealPath] = &r.Paths[i]
	}
}

func (r *root) checkRecord() {
	if r.FromSnippet(record.Path) && r.Has(record.Path) {
		r.report(rule.PathClash, r.At("path", record.Path),
			"%s is parbake's record of the node's config; choose another path", record.Path)
	}
}

// The limits of Linux, in bytes.
const (
	longestName = 255
	longestPath = 4095
	// Ignition puts this before each path.
	sysroot = "/sysroot"
)

func (r *root) checkSpelling(p *merged.Path) {
	refuse := func(key, format string, args ...any) {
		r.blame(p, key, rule.PathInvalid, format, args...)
	}
	target := valueOf(p.Target)
	switch {
	case strings.ContainsRune(p.Path, 0):
		refuse("path", "%q holds a NUL, so Ignition would stop; remove it", p.Path)
	case strings.ContainsRune(target, 0):
		refuse("target", "%q holds a NUL, so Ignition would stop; remove it", target)
	case len(sysroot)+len(p.RealPath) > longestPath:
		refuse("path", "%.40q... has %d bytes, so Ignition would stop; shorten it to %d",
			p.Path, len(p.RealPath), longestPath-len(sysroot))
	case len(target) > longestPath:
		refuse("target", "%.40q... has %d bytes, so Ignition would stop; shorten it to %d",
			target, len(target), longestPath)
	case len(p.Path) > longestName:
		for name := range strings.SplitSeq(p.Path, "/") {
			if len(name) > longestName {
				refuse("path", "the name %.40q... has %d bytes, so Ignition would stop; shorten it to %d",
					name, len(name), longestName)
			}
		}
	}
}

// checkParents refuses a path with a parent that is not a directory.
func (r *root) checkParents(p *merged.Path) {
	for dir := range platform.Parents(p.RealPath) {
		switch above := r.byRealPath[dir]; {
		case above == nil || above.Kind == merged.Directory:
		case above.Kind == merged.File:
			r.refuseBelowFile(p.Path, above)
		default:
			r.checkBelowLink(p, above)
		}
	}
}

func (r *root) refuseBelowFile(below string, file *merged.Path) {
	if !r.FromSnippet(file.Path) {
		r.report(rule.PathBelowFile, r.At("path", below),
			"%s lies below %s, which parbake makes a file, so Ignition would stop; choose another directory",
			below, file.Path)
		return
	}
	if !r.FromSnippet(below) {
		below = "files of parbake's" // these differ between nodes
	}
	r.blame(file, "path", rule.PathBelowFile,
		"%s must be a directory, since it holds %s, so Ignition would stop; "+
			"add the file's name to the path, or list it under directories", file.Path, below)
}

// checkBelowLink follows Ignition. Its validator refuses a path that is spelt with the link. Any other is
// left to the kernel, for which an absolute target lies in the initramfs, and a relative one in the system.
func (r *root) checkBelowLink(p, link *merged.Path) {
	target := valueOf(link.Target)
	if !path.IsAbs(target) && !strings.HasPrefix(p.Path, link.Path+"/") {
		return
	}
	if !r.FromSnippet(p.Path) {
		r.blame(link, "path", rule.PathThroughLink,
			"%s cannot be a link, since parbake writes below it and Ignition cannot write through one; "+
				"mount the other folder here instead", link.Path)
		return
	}
	r.blame(p, "path", rule.PathThroughLink,
		"%s lies below %s, which this config makes a link, and Ignition cannot write through one; use %s",
		p.Path, link.Path, destinationOf(link)+strings.TrimPrefix(p.RealPath, link.RealPath))
}

// destinationOf returns the absolute path that a symbolic link leads to.
func destinationOf(link *merged.Path) string {
	if target := valueOf(link.Target); !path.IsAbs(target) {
		return path.Join(path.Dir(link.RealPath), target)
	}
	return path.Clean(*link.Target)
}

// checkUnits refuses an entry that is in the way of a unit or a drop-in, which Ignition writes last.
func (r *root) checkUnits(p *merged.Path) {
	if !platform.InTree(p.Path, "/etc/systemd") {
		return
	}
	writers := 0
	for _, text := range r.TextsUnder(p.Path) {
		if text.Path != p.Path {
			break
		}
		writers++
	}
	if p.Kind != merged.File {
		writers++ // it has no text of its own
	}
	if writers > 1 {
		r.blame(p, "path", rule.PathClash,
			"%s is also written as a unit or drop-in, so Ignition would stop; "+
				"to replace that, list it under systemd.units", p.Path)
		return
	}
	if p.Kind == merged.File {
		below := r.TextsUnder(p.Path + "/")
		if i := slices.IndexFunc(below, func(t *entry.Text) bool { return r.byRealPath[t.Path] == nil }); i >= 0 {
			r.refuseBelowFile(below[i].Path, p)
		}
	}
}
