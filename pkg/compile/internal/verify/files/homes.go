package files

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkHome finds a new user's home that cannot be made, or is needed and not made.
func (r *root) checkHome(u *user) {
	if !u.isNew || !isAccountName(u.Name) || !path.IsAbs(u.home) || r.ownMountOf(u.home) != "" {
		return
	}
	if valueOf(u.NoCreateHome) {
		if u.hasKeys() {
			// Ignition writes the keys as the user, and before any directory of the config.
			mayExist := valueOf(u.HomeDir) != "" || r.MergesAtBoot()
			r.report(rule.HomeMissing.WarningIf(mayExist), r.At("no_create_home", u.entryName()),
				"%s would have no home to keep SSH keys in, so Ignition would stop; remove no_create_home", u.Name)
		}
		return
	}
	// useradd takes a directory that exists, and there are many in the read-only trees.
	readOnly := r.OS.ReadOnlyTree(u.home)
	isNewTopLevel := readOnly == "/" && u.home != "/" && platform.VanishingTree(u.home) == ""
	if isNewTopLevel || readOnly != "" && strings.HasSuffix(u.home, "/"+u.Name) {
		r.report(rule.PathReadOnly.WarningIf(!isNewTopLevel || r.MergesAtBoot()), r.At("home_dir", u.entryName()),
			"%s cannot be made, since %s is read-only on %s, so Ignition would stop; "+
				"choose a home under /var, or set no_create_home: true", valueOf(u.HomeDir), readOnly, r.OS.Title)
	}
}

// homeOf returns the user whose home is a real path, or is the nearest above it.
func (r *root) homeOf(realPath string) *user {
	if u := r.homes[realPath]; u != nil {
		return u
	}
	for dir := range platform.Parents(realPath) {
		if u := r.homes[dir]; u != nil {
			return u
		}
	}
	return nil
}

// checkHomeParents finds the directories that Ignition makes as root on its way to a path in a home.
func (r *root) checkHomeParents(p *merged.Path) {
	u := r.homeOf(p.RealPath)
	if u == nil || u.uid == 0 || p.RealPath == u.home {
		return
	}
	// A folder of root's files may be meant so, but programs keep their own state in the hidden ones.
	isHidden := strings.HasPrefix(p.RealPath[len(u.home):], "/.")
	if !u.owns(p) && (!isHidden || hasUser(p)) {
		return
	}
	var ofRoot []string
	for dir := range platform.Parents(p.RealPath) {
		if len(dir) <= len(u.home) {
			break
		}
		if r.isLeftToRoot(dir, u) {
			ofRoot = append(ofRoot, asSpelt(dir, p))
		}
	}
	slices.Reverse(ofRoot)
	if len(ofRoot) > 0 && r.isFirst(r.OS.RealPath(ofRoot[0])) {
		r.blame(p, "path", rule.HomeOwnedByRoot,
			"Ignition would give %s to root, so %s could not write there; "+
				"list %s under storage.directories, with user: {name: %[2]s}",
			ofRoot[0], u.Name, strings.Join(ofRoot, " and "))
	}
}

// isLeftToRoot reports whether nothing says who owns a directory in a user's home.
func (r *root) isLeftToRoot(dir string, u *user) bool {
	if r.keysBelow[dir] == u || slices.Contains(r.OS.Logins.Mended, dir) {
		return false
	}
	// Ignition gives a new user the directories that it has made for a mount point.
	for _, f := range r.Storage.Filesystems {
		if platform.InTree(r.OS.RealDirectory(valueOf(f.Path)), dir) {
			return false
		}
	}
	listed := r.byRealPath[dir]
	return listed == nil || listed.Kind == merged.Directory && !hasUser(listed) && valueOf(listed.Mode)&0o022 == 0
}

// asSpelt returns a parent of a path's real path in the spelling of the config.
func asSpelt(parent string, p *merged.Path) string {
	return strings.TrimSuffix(p.Path, p.RealPath[len(parent):])
}

func hasUser(p *merged.Path) bool { return p.User.ID != nil || valueOf(p.User.Name) != "" }

func (u *user) owns(p *merged.Path) bool {
	return valueOf(p.User.Name) == u.Name || p.User.ID != nil && *p.User.ID == u.uid
}

// isRoots reports whether a path's user is root, as it is by default.
func isRoots(p *merged.Path) bool {
	return valueOf(p.User.ID) == 0 && (valueOf(p.User.Name) == "" || *p.User.Name == "root")
}

// hasRootsGroup is isRoots for the group.
func hasRootsGroup(p *merged.Path) bool {
	return valueOf(p.Group.ID) == 0 && (valueOf(p.Group.Name) == "" || *p.Group.Name == "root")
}
