package platform

import (
	"iter"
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
		if rest, ok := strings.CutPrefix(path, tree); ok && (rest == "" || rest[0] == '/') {
			return tree
		}
	}
	return ""
}
