package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Pair is an entry before and after a change. The side on which it is absent is the zero Entry.
type Pair struct{ Old, New Entry }

// Compare returns the entries that differ between two configs, in order.
func Compare(before, after Config) []Pair {
	var pairs []Pair
	for len(before) > 0 || len(after) > 0 {
		var p Pair
		order := compareFirst(before, after)
		if order <= 0 {
			p.Old, before = before[0], before[1:]
		}
		if order >= 0 {
			p.New, after = after[0], after[1:]
		}
		if !p.Old.equal(p.New) {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// compareFirst orders two configs by their first entries. One that has run out comes last.
func compareFirst(a, b Config) int {
	switch {
	case len(a) == 0:
		return 1
	case len(b) == 0:
		return -1
	}
	return compareNames(a[0].Name, b[0].Name)
}

func (e Entry) equal(other Entry) bool {
	return e.Kind == other.Kind &&
		e.Mode == other.Mode &&
		e.Owner == other.Owner &&
		e.Contents == other.Contents &&
		slices.Equal(e.Notes, other.Notes)
}

// Name is that of the entry, on whichever side has it.
func (p Pair) Name() string {
	return cmp.Or(p.New.Name, p.Old.Name)
}

// Kind is that of the new entry, or of the old one if it is removed.
func (p Pair) Kind() Kind {
	return cmp.Or(p.New.Kind, p.Old.Kind)
}

// IsPrivate reports whether either side is not world-readable. What one side keeps
// private is no less a secret on the other.
func (p Pair) IsPrivate() bool {
	return p.Old.private || p.New.private
}

// Change is a Pair as a reviewer sees it.
type Change struct {
	Name string `json:"name"`
	// Old and New are the entry's attributes, and empty where it is absent.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Hunks is the unified diff of the contents, without the two lines that name the file.
	Hunks string `json:"hunks,omitempty"`
	// HiddenChanged is set if something changed that Hunks does not show.
	HiddenChanged bool `json:"hiddenChanged,omitempty"`
}

// Change works out the difference, which holds no secret unless reveal is set.
func (p Pair) Change(reveal bool) Change {
	before, after := p.Old, p.New
	onBothSides := before.Name == after.Name
	c := Change{Name: p.Name()}
	if !reveal {
		before.private, after.private = p.IsPrivate(), p.IsPrivate()
		before, after = before.Redacted(), after.Redacted()
		c.HiddenChanged = onBothSides && !slices.Equal(before.secrets, after.secrets)
	}
	overwriteChanges := onBothSides && before.overwrites() != after.overwrites()
	if !overwriteChanges {
		before, after = before.Brief(), after.Brief()
	}
	c.Old, c.New = before.Attributes(), after.Attributes()
	unified := udiff.Unified("", "", before.Text(), after.Text())
	c.Hunks = strings.TrimPrefix(unified, "--- \n+++ \n")
	return c
}

func (e Entry) overwrites() bool {
	return slices.Contains(e.Notes, overwriteNote)
}

// String gives the change as a unified diff.
func (c Change) String() string {
	header := func(attributes string) string {
		if attributes == "" {
			return "/dev/null\n"
		}
		return OneLine(c.Name) + "\t(" + attributes + ")\n"
	}
	text := "--- " + header(c.Old) + "+++ " + header(c.New) + c.Hunks
	if c.HiddenChanged {
		text += "\\ Hidden contents changed; --reveal shows them\n"
	}
	return text
}

// Edits gives the added and removed lines alone, which do not depend on where in a file they stand.
func (c Change) Edits() string {
	var edits strings.Builder
	for line := range strings.Lines(c.Hunks) {
		if line[0] != ' ' && line[0] != '@' {
			edits.WriteString(line)
		}
	}
	return edits.String()
}
