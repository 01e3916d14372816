package drift

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// kind is what is at a path.
type kind string

const (
	nothing   kind = ""
	regular   kind = "a file"
	directory kind = "a directory"
	symlink   kind = "a link"
	hardLink  kind = "a hard link"
	special   kind = "a special file"
)

// access is a mode in four octal digits, and the owners by name or number. An empty field is left open.
type access struct{ mode, user, group string }

// What Ignition gives a new file and a new directory.
var (
	fileAccess      = access{"0644", "root", "root"}
	directoryAccess = access{"0755", "root", "root"}
)

func octal(mode int) string { return fmt.Sprintf("%04o", mode) }

// or fills the open fields.
func (a access) or(other access) access {
	return access{cmp.Or(a.mode, other.mode), cmp.Or(a.user, other.user), cmp.Or(a.group, other.group)}
}

// faults says in what a file falls short.
func (a access) faults(f file) (faults []string) {
	if a.mode != "" && a.mode != f.mode {
		faults = append(faults, "mode "+f.mode+", not "+a.mode)
	}
	if a.user != "" && a.user != f.user && a.user != f.uid {
		faults = append(faults, "owner "+f.user+", not "+a.user)
	}
	if a.group != "" && a.group != f.group && a.group != f.gid {
		faults = append(faults, "group "+f.group+", not "+a.group)
	}
	return faults
}

func (a access) fileMode() fs.FileMode {
	bits, _ := strconv.ParseUint(a.mode, 8, 32)
	mode := fs.FileMode(bits).Perm()
	for bit, flag := range map[uint64]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

// A goal is what a freshly booted node has at one path.
type goal struct {
	kind kind
	access
	// A file has contents, or those of the node's file copyOf, or else is fetched from parts.
	contents []byte
	copyOf   string
	fetch    []part
	// target is a symbolic link's text, or the other path of a hard link.
	target string
	// renew has a file written even if it is right.
	renew bool

	// cause is the path in a record that gives a change its effect and its handlers. With none, a change is live.
	cause string
	// bookkeeping is set on a path that changes only since others do.
	bookkeeping bool
}

func fileGoal(contents string, a access) goal {
	return goal{kind: regular, access: a, contents: []byte(contents)}
}

func sha256Of(contents []byte) string { return fmt.Sprintf("%x", sha256.Sum256(contents)) }

// edit returns what brings a path to the goal.
func (g goal) edit(path string) transaction.Edit {
	edit := transaction.Edit{Path: path, Mode: g.fileMode(), User: g.user, Group: g.group}
	switch {
	case g.kind == nothing:
		edit.Kind = transaction.Absent
	case g.kind == directory:
		edit.Kind = transaction.Directory
	case g.kind == symlink:
		edit.Kind, edit.Source = transaction.Link, g.target
	case g.kind == hardLink:
		edit.Kind, edit.Source = transaction.HardLink, g.target
	case g.fetch != nil:
		edit.Kind, edit.Source = transaction.Copy, fetchedCopy(path)
	case g.copyOf != "":
		edit.Kind, edit.Source = transaction.Copy, g.copyOf
	default:
		edit.Kind, edit.Contents = transaction.File, g.contents
	}
	return edit
}
