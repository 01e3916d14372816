// Package transaction changes one node in such a way that it goes back by itself, unless the change is confirmed.
package transaction

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/handler"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// Kind is what a path is to become.
type Kind string

// The kinds.
const (
	File      Kind = "file"
	Directory Kind = "directory"
	Link      Kind = "link"
	// HardLink is another name of the file at Source. It is made after all other edits.
	HardLink Kind = "hardlink"
	// Absent removes a file or a link, and a directory if it is empty.
	Absent Kind = "absent"
	// Copy takes the file or link at Source on the node, with its time. With nothing there it is Absent.
	// It also takes the owner and the mode, unless the edit has a Mode.
	// If Source is a directory, each file and link below it is copied to the same place below Path.
	Copy Kind = "copy"
	// Guarded is left as it is, and put back by a revert. It is for a file that an Action edits.
	Guarded Kind = "guarded"
)

// An Edit is the new state of one path. Missing parents are made, as Ignition makes them.
type Edit struct {
	Path string
	Kind Kind
	Mode fs.FileMode
	// User and Group are names or numbers. Empty means root.
	User, Group string
	Contents    []byte
	// Source is a link's target, or what a Copy copies.
	Source string
	// Stays is set if a revert leaves the new state, since the cluster cannot go back from it.
	Stays bool
}

// An Action is a part of a change that is no path, such as a kernel argument. Each script can be run twice.
type Action struct {
	// Name follows "could not" in a failure's reason: "add the user ops".
	Name string
	Do   remote.Command
	// Undo also runs if Do has not, or has only begun.
	Undo remote.Command
	// Keep may be empty. It runs once the change is confirmed, and its failure is ignored.
	Keep remote.Command
	// First is set if it comes before the edits, as an account does that is to own a file.
	First bool
	// NeedsServices is set if Undo cannot run early in a boot.
	NeedsServices bool
}

// Scratch is an empty folder for Change.Prepare. It goes with the transaction.
const Scratch = "/var/lib/parbake/apply/scratch"

// A Change is all that one transaction does.
type Change struct {
	// From and To are the digests of the node's configs. From is empty on a node that has no record.
	From, To string
	// Prepare runs first, and changes nothing that the node uses. It may download what Copy edits take.
	Prepare []remote.Command
	Edits   []Edit
	// Prune lists directories, deepest first, that go once the change is confirmed, if they are empty.
	Prune    []string
	Actions  []Action
	Handlers []handler.Handler
	// Reboot is set if the node reboots instead of running the handlers.
	Reboot bool
	// Timeout is how long after the switch the node waits for its confirmation. A boot starts it anew.
	Timeout time.Duration
	// Note is kept on the node for a run that has to carry on with this transaction. It holds no secret.
	Note []byte
}

// check refuses what the node's scripts take for granted.
func (c *Change) check() error {
	if c.Timeout <= 0 {
		return errors.New("a change needs a timeout")
	}
	for _, e := range c.Edits {
		if !path.IsAbs(e.Path) || path.Clean(e.Path) != e.Path || e.Path == "/" {
			return fmt.Errorf("cannot change %q, which is not a clean, absolute path", e.Path)
		}
		if strings.ContainsRune(e.Path+e.Source+e.User+e.Group, 0) {
			return fmt.Errorf("cannot change %q, since its name, target or owner has a NUL", e.Path)
		}
		switch e.Kind {
		case File, Directory, Link, HardLink, Absent, Copy, Guarded:
		default:
			return fmt.Errorf("cannot make %q into %q", e.Path, e.Kind)
		}
	}
	return nil
}
