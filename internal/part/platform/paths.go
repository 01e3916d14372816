package platform

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// vanishing lists the trees that are mounted over after Ignition has run.
var vanishing = []string{"/run", "/tmp", "/proc", "/sys", "/dev"}

// Parents yields the directories above a clean absolute path, from the nearest up, without the root.
func Parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
			if !yield(path[:end]) {
				return
			}
		}
	}
}

// RealPath follows the system's shipped symlinks in all of a path but its last part, as Ignition does.
func (f *Facts) RealPath(path string) string {
	for dir := range Parents(path) {
		if target, ok := f.Aliases[dir]; ok {
			return target + path[len(dir):]
		}
	}
	return path
}

// RealDirectory is RealPath for a path whose last part is followed too.
func (f *Facts) RealDirectory(path string) string {
	if target, ok := f.Aliases[path]; ok {
		return target
	}
	return f.RealPath(path)
}

// ShipsDirectory reports whether a real path is known to be a directory before Ignition writes.
func (f *Facts) ShipsDirectory(realPath string) bool {
	return f.ShipsFilesIn(realPath) || anyIn(f.EmptyDirectories, realPath)
}

// ShipsFilesIn reports whether a real path is known to be a directory that holds files of the system.
func (f *Facts) ShipsFilesIn(realPath string) bool {
	isFile := slices.Contains(f.Shipped, realPath) || slices.Contains(f.ShippedLinks, realPath)
	return !isFile &&
		(anyIn(f.Shipped, realPath) || anyIn(f.ShippedLinks, realPath) || anyIn(f.FullDirectories, realPath))
}

// MountOf returns the system's mount point that a real path lies on.
func (f *Facts) MountOf(realPath string) string { return cmp.Or(treeOf(realPath, f.Mounts), "/") }

// VanishingTree returns the tree that would hide a real path once the system is up, or "".
func VanishingTree(realPath string) string { return treeOf(realPath, vanishing) }

// ReadOnlyTree returns the tree that keeps a real path from being written, or "".
func (f *Facts) ReadOnlyTree(realPath string) string {
	if tree := treeOf(realPath, f.ReadOnly); tree != "" {
		return tree
	}
	if f.WritableRoot || treeOf(realPath, []string{"/etc", "/var"}) != "" {
		return ""
	}
	return "/"
}

func treeOf(path string, trees []string) string {
	for _, tree := range trees {
		if InTree(path, tree) {
			return tree
		}
	}
	return ""
}

func anyIn(paths []string, tree string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return InTree(path, tree) })
}

// InTree reports whether a clean path is the directory tree, or lies below it.
func InTree(path, tree string) bool {
	rest, ok := strings.CutPrefix(path, tree)
	return ok && (rest == "" || rest[0] == '/' || tree == "/")
}
