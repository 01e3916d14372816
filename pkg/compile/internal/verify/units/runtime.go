package units

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// parbake cannot tell what a command does on the node. So where a snippet may make or mend what a unit lacks,
// it says nothing.

// mayAppear reports whether a file that the config does not write may be there by the time that a unit needs it.
func (n *node) mayAppear(u *unit, file string) bool {
	if n.MergesAtBoot() || n.HasExtensions() || n.isBehindLinkOrMount(file) || n.hasCondition(u, file) {
		return true
	}
	// A unit that it waits for may be an installer.
	for name := range u.names("Unit", "After") {
		if other := n.unit(name); other.unseen || other.own != nil && n.isUsers(other.own) {
			return true
		}
	}
	// An archive is unpacked into a folder. /etc says nothing, since most scripts have it somewhere.
	return n.isMentioned(path.Base(file), u) || path.Dir(file) != "/etc" && n.isMentioned(path.Dir(file), u)
}

// hasCondition reports whether a snippet gives a unit a condition whose value holds a word.
func (n *node) hasCondition(u *unit, word string) bool {
	for s := range u.settings("Unit") {
		if strings.HasPrefix(s.Key, "Condition") && n.isUsers(s.text) && strings.Contains(s.Value, word) {
			return true
		}
	}
	return false
}

func (n *node) isBehindLinkOrMount(file string) bool {
	for dir := range platform.Parents(n.OS.RealPath(file)) {
		if p, written := n.Find(dir); written && p.Kind == merged.Link {
			return true
		}
		for _, name := range n.named {
			if n.OS.RealPath(n.unit(name).last("Mount", "Where").Value+"/") == dir+"/" {
				return true
			}
		}
	}
	return false
}

// mayBeMended reports whether a command or tmpfiles.d may make a file executable.
func (n *node) mayBeMended(file string) bool {
	for text, command := range n.usersInstructions(nil) {
		mends := strings.Contains(command, "chmod") || strings.HasPrefix(text.Path, "/etc/tmpfiles.d/")
		if mends && (strings.Contains(command, path.Base(file)) || strings.Contains(command, path.Dir(file))) {
			return true
		}
	}
	return false
}

// isMentioned reports whether a snippet has a word anywhere but in one unit's files.
func (n *node) isMentioned(word string, except *unit) bool {
	for _, instruction := range n.usersInstructions(except) {
		if strings.Contains(instruction, word) {
			return true
		}
	}
	return false
}

// usersInstructions yields the texts of the snippets, each with what in it may act on the node.
func (n *node) usersInstructions(except *unit) iter.Seq2[*entry.Text, string] {
	return func(yield func(*entry.Text, string) bool) {
		for _, s := range n.Snippets {
			for _, e := range s.Entries {
				for _, text := range e.Texts {
					if except != nil && slices.Contains(except.files, n.TextAt(text.Path)) {
						continue
					}
					if !yield(text, instructionsIn(text)) {
						return
					}
				}
			}
		}
	}
}

func instructionsIn(text *entry.Text) string {
	if strings.HasPrefix(text.Path, entry.UnitDir) {
		return instructionsOfUnit(text)
	}
	return text.Contents
}

// instructionsOfUnit leaves out what only uses a file: the setting that reads it, and a program without arguments.
var instructionsOfUnit = entry.Reader(func(contents string) string {
	var values []string
	for _, line := range unitfile.Read(contents) {
		takesArguments := func(c unitfile.Command) bool { return len(c.Arguments) > 0 }
		if line.Key == "Environment" || slices.ContainsFunc(line.Commands, takesArguments) {
			values = append(values, line.Value)
		}
	}
	return strings.Join(values, "\n")
})
