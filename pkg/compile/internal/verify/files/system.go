package files

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkAlias refuses an entry in the place of one of the system's links to a directory.
func (r *root) checkAlias(p *merged.Path) {
	target, isAlias := r.OS.Aliases[p.Path]
	switch {
	case !isAlias || r.repeatsAlias(p):
	case !valueOf(p.Overwrite):
		r.blame(p, "path", rule.PathShipped,
			"%s is a symbolic link on %s, and Ignition stops at one; use %s", p.Path, r.OS.Title, target)
	case !platform.InTree(p.Path, "/etc"):
		r.blame(p, "path", rule.PathShipped,
			"%s is a symbolic link that %s cannot do without; use %s", p.Path, r.OS.Title, target)
	}
}

// repeatsAlias reports whether an entry is a link that the system has already, which Ignition leaves alone.
// Its validator still refuses any path that is spelt with it.
func (r *root) repeatsAlias(p *merged.Path) bool {
	isRelativeLink := p.Kind == merged.Link && !path.IsAbs(valueOf(p.Target))
	isBelow := func(other merged.Path) bool { return strings.HasPrefix(other.Path, p.Path+"/") }
	return isRelativeLink && !valueOf(p.Overwrite) && destinationOf(p) == r.OS.Aliases[p.Path] &&
		!slices.ContainsFunc(r.Paths, isBelow)
}

func (r *root) checkWritable(p *merged.Path) {
	vanishing := platform.VanishingTree(p.RealPath)
	readOnly := r.OS.ReadOnlyTree(p.RealPath)
	if vanishing == "" && readOnly == "" || r.ownMountOf(p.RealPath) != "" {
		return
	}
	if _, isAlias := r.OS.Aliases[p.Path]; isAlias {
		return // checkAlias has more to say
	}
	switch {
	case strings.HasPrefix(p.Path, "/run/flannel/"):
		r.blame(p, "path", rule.PathVanishes,
			"%s would not survive boot; flanneld writes it, so remove this entry", p.Path)
	case vanishing != "":
		r.blame(p, "path", rule.PathVanishes, "%s would not survive boot, since %s is mounted later; "+
			"use /etc/tmpfiles.d, /etc/sysctl.d or a udev rule", p.Path, vanishing)
	case readOnly == "/boot":
		r.blame(p, "path", rule.PathReadOnly.WarningIf(r.MergesAtBoot()),
			"%s: %s does not mount /boot for Ignition, which would stop; "+
				"add /dev/disk/by-label/boot to storage.filesystems, with path: /boot and format: ext4",
			p.Path, r.OS.Title)
	default:
		r.blame(p, "path", rule.PathReadOnly,
			"%s: %s is read-only on %s; put programs in %s, and other files under /etc or /var",
			p.Path, readOnly, r.OS.Title, r.OS.BinDir)
	}
}

// ownMountOf returns the nearest file system above a real path that the config has Ignition mount, or "".
func (r *root) ownMountOf(realPath string) (nearest string) {
	for _, f := range r.Storage.Filesystems {
		mount := r.OS.RealDirectory(valueOf(f.Path))
		if len(mount) > len(nearest) && platform.InTree(realPath, mount) {
			nearest = mount
		}
	}
	return nearest
}

// hidesSystem reports whether the config mounts over a path or deletes a parent, so that nothing shipped is there.
func (r *root) hidesSystem(p *merged.Path) bool {
	for dir := range platform.Parents(p.RealPath) {
		if above := r.byRealPath[dir]; above != nil && valueOf(above.Overwrite) {
			return true
		}
	}
	return r.ownMountOf(p.RealPath) != ""
}

// checkShipped refuses an entry that does not fit what the system has at its path, or above it.
func (r *root) checkShipped(p *merged.Path) {
	if r.hidesSystem(p) {
		return
	}
	for dir := range platform.Parents(p.RealPath) {
		if r.byRealPath[dir] == nil && slices.Contains(r.OS.Shipped, dir) {
			r.blame(p, "path", rule.PathBelowFile,
				"%s lies below %s, which is a file on %s, so Ignition would stop; choose another directory",
				p.Path, dir, r.OS.Title)
		}
	}
	switch {
	case valueOf(p.Overwrite):
	// A link over a link passes if both have one target, and the system's is not known.
	case p.Kind != merged.Link && slices.Contains(r.OS.ShippedLinks, p.RealPath):
		r.blame(p, "path", rule.PathShipped, "%s is a symbolic link on %s, and Ignition stops at one; "+
			"give the file's whole contents, with overwrite: true", p.Path, r.OS.Title)
	case !p.Keeps && slices.Contains(r.OS.Shipped, p.RealPath):
		r.blame(p, "overwrite", rule.PathShipped, "%s already exists on %s, so Ignition would stop; "+
			"set overwrite: true, or use append", p.Path, r.OS.Title)
	case p.Kind != merged.Directory && r.OS.ShipsDirectory(p.RealPath):
		r.blame(p, "path", rule.PathShipped, "%s is a directory on %s, so Ignition would stop; "+
			"add the %s's name to the path", p.Path, r.OS.Title, p.Kind)
	}
}

// checkWipe warns of an entry for which Ignition deletes a directory whole. Users and their keys come first.
func (r *root) checkWipe(p *merged.Path) {
	if !valueOf(p.Overwrite) {
		return
	}
	key, remedy := "path", "add the "+string(p.Kind)+"'s name to the path"
	if p.Kind == merged.Directory {
		key, remedy = "overwrite", "remove overwrite, which a directory does not need"
	}
	isShipped := r.OS.ShipsFilesIn(p.RealPath) || p.Kind == merged.File && r.OS.ShipsDirectory(p.RealPath)
	if isShipped && !r.hidesSystem(p) {
		r.blame(p, key, rule.DirectoryWiped,
			"%s is a directory of %s, which Ignition would delete with all that is in it; %s",
			p.Path, r.OS.Title, remedy)
	} else if holder := r.keysBelow[p.RealPath]; holder != nil {
		r.blame(p, key, rule.DirectoryWiped,
			"%s holds the SSH keys of %s, which Ignition would delete with it; %s", p.Path, holder.Name, remedy)
	}
}
