package files

import (
	"cmp"
	"path"
	"slices"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

func (r *root) checkHardLinks() {
	for _, link := range r.Storage.Links {
		if valueOf(link.Hard) && link.Target != nil {
			r.checkHardLink(r.byRealPath[r.OS.RealPath(link.Path)], *link.Target)
		}
	}
}

func (r *root) checkHardLink(p *merged.Path, written string) {
	// Unlike a symbolic link's, a relative target starts at the root.
	target := path.Join("/", written)
	realTarget := r.OS.RealPath(target)
	mount := r.mountOf(realTarget)
	switch {
	case r.ownMountOf(realTarget) != "" && r.byRealPath[realTarget] == nil:
		// The disk may hold anything, links included.
	case !path.IsAbs(written) && !r.isKnown(realTarget):
		r.blame(p, "target", rule.HardLinkTarget.WarningIf(true),
			"Ignition reads the target %s of a hard link as %s, which nothing writes, and would stop; "+
				"give the whole path", written, target)
	case mount != r.mountOf(p.RealPath):
		r.blame(p, "target", rule.HardLinkTarget,
			"%s is on the file system of %s and %s is not, so Ignition would stop; remove hard: true",
			target, mount, p.Path)
	case !r.isKnown(realTarget):
		missing := rule.HardLinkTarget.WarningIf(true)
		// The system has many more files in /etc than parbake knows. Units are not among them, and come last.
		if r.MergesAtBoot() || platform.InTree(realTarget, "/etc") && r.TextAt(target) == nil {
			missing = missing.AsNote()
		}
		r.blame(p, "target", missing,
			"%s is not in storage.files, so Ignition would stop unless %s has it; add it, or remove hard: true",
			target, r.OS.Title)
	}
}

func (r *root) mountOf(realPath string) string {
	return cmp.Or(r.ownMountOf(realPath), r.OS.MountOf(realPath))
}

// isKnown reports whether the config or the system has something at a real path.
func (r *root) isKnown(realPath string) bool {
	return r.byRealPath[realPath] != nil ||
		slices.Contains(r.OS.Shipped, realPath) || slices.Contains(r.OS.ShippedLinks, realPath)
}
