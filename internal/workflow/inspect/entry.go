// Package inspect turns Ignition configs into text that a person can review: it
// decodes them, hides their secrets and compares them.
package inspect

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// UnitDir is where Ignition writes units and their drop-ins.
const UnitDir = "/etc/systemd/system"

// Kind is the sort of thing that an Entry describes.
type Kind string

// The kinds. The first five have a path for a name.
const (
	File      Kind = "file"
	Directory Kind = "directory"
	Link      Kind = "link"
	Unit      Kind = "unit"
	DropIn    Kind = "drop-in"
	User      Kind = "user"
	Group     Kind = "group"
	Kernel    Kind = "kernel"
	Storage   Kind = "storage"
	Ignition  Kind = "ignition"
)

// Entry is one thing that a config puts on a machine.
type Entry struct {
	Kind Kind `json:"kind"`
	// Name is unique in a config: an absolute path, or a word such as user:core.
	Name string `json:"name"`
	// Mode is in octal, and Owner is USER:GROUP. They are empty where they do not apply.
	Mode  string `json:"mode,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Notes say the rest: enabled, masked, a link's target, a remote source.
	Notes []string `json:"notes,omitempty"`
	// Contents is the decoded file or unit. For an entry that has no path it is YAML.
	Contents string `json:"contents,omitempty"`
	// Hidden is set if Redacted took anything out.
	Hidden bool `json:"hidden,omitempty"`

	// private marks a file that not every user of the machine can read.
	private bool
	// masked is Contents without the fields that the spec defines as secret.
	masked string
	// secrets are the parts that were left out of masked, or by Redacted.
	secrets []string
}

// Config is a decoded config: its paths in order, and then all else.
type Config []Entry

func compareNames(a, b string) int {
	switch {
	case path.IsAbs(a) == path.IsAbs(b):
		return cmp.Compare(a, b)
	case path.IsAbs(a):
		return -1
	}
	return 1
}

// Get returns the entry that has exactly this name, or else the zero Entry.
func (c Config) Get(name string) Entry {
	i, found := slices.BinarySearchFunc(c, name, func(e Entry, name string) int { return compareNames(e.Name, name) })
	if !found {
		return Entry{}
	}
	return c[i]
}

// Has reports whether an entry has exactly this name.
func (c Config) Has(name string) bool {
	return c.Get(name).Name != ""
}

// Find returns the entries that a user may mean by name: the one with that name, or
// else all whose path ends in it, and the drop-ins of the unit that it names.
func (c Config) Find(name string) []Entry {
	name = path.Clean(name)
	for _, whole := range []string{name, UnitDir + "/" + name} {
		for _, e := range c {
			if e.isCalled(whole) {
				return []Entry{e}
			}
		}
	}
	var found []Entry
	for _, e := range c {
		isDropIn := path.Base(path.Dir(e.Name)) == path.Base(name)+".d"
		if isDropIn || strings.HasSuffix(e.Name, "/"+name) {
			found = append(found, e)
		}
	}
	return found
}

// isCalled minds the case only of a path.
func (e Entry) isCalled(name string) bool {
	if path.IsAbs(name) {
		return e.Name == name
	}
	return strings.EqualFold(e.Name, name)
}

// Brief leaves out the note that a path replaces what the system ships, which nearly all have.
func (e Entry) Brief() Entry {
	e.Notes = slices.DeleteFunc(slices.Clone(e.Notes), func(note string) bool { return note == overwriteNote })
	return e
}

// MarshalJSON puts contents that are not text into contentsBase64, since JSON would mangle them.
func (e Entry) MarshalJSON() ([]byte, error) {
	type plain Entry
	entry := struct {
		plain
		Binary []byte `json:"contentsBase64,omitempty"`
	}{plain: plain(e)}
	if e.IsBinary() {
		entry.Contents = ""
		entry.Binary = []byte(e.Contents)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(entry)
	return out.Bytes(), err
}

// Attributes gives the entry's kind, mode, owner and notes on one line.
func (e Entry) Attributes() string {
	words := slices.DeleteFunc([]string{string(e.Kind), e.Mode, e.Owner}, func(s string) bool { return s == "" })
	parts := append([]string{strings.Join(words, " ")}, e.Notes...)
	return OneLine(strings.Join(parts, ", "))
}

// IsBinary reports whether the contents are not text.
func (e Entry) IsBinary() bool {
	return !utf8.ValidString(e.Contents) || strings.ContainsRune(e.Contents, 0)
}

// Text gives the contents in a form that is safe to print on a terminal.
func (e Entry) Text() string {
	if e.IsBinary() {
		return fmt.Sprintf("<binary, %d bytes, sha256 %x>\n", len(e.Contents), sha256.Sum256([]byte(e.Contents)))
	}
	return escape(e.Contents, "\n\t")
}

// String gives every entry with its contents. It hides nothing: call Redacted first.
func (c Config) String() string {
	var out strings.Builder
	for i, e := range c {
		if i > 0 {
			out.WriteByte('\n')
		}
		fmt.Fprintf(&out, "=== %s (%s)\n", OneLine(e.Name), e.Attributes())
		text := e.Text()
		out.WriteString(text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			out.WriteString("\n" + noNewline)
		}
	}
	return out.String()
}

const noNewline = "\\ No newline at end of file\n"

// OneLine spells out every control character, so that a name cannot pose as further output.
func OneLine(text string) string {
	return escape(text, "")
}

// isControl includes the characters that change the direction of text.
func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.Is(unicode.Bidi_Control, r)
}

// escape spells out the characters with which a config could redraw or reorder a reviewer's screen.
func escape(text, allowed string) string {
	unsafe := func(r rune) bool {
		return isControl(r) && !strings.ContainsRune(allowed, r)
	}
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
