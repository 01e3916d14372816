package merged

import (
	"regexp"
	"slices"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
)

// A Place is where the user wrote something. The zero value stands for what parbake wrote.
type Place = snippet.Place

// FromSnippet reports whether a snippet writes an entry. It is cheap, while the methods that return a Place
// parse the snippet again, and are for a problem that has been found.
//
// An entry is named by its path, for units and drop-ins too, or else like user:core, group:wheel, disk:/dev/sdb,
// fs:/dev/sdb1, luks:NAME, raid:NAME, kernelArguments or ignition.
func (c *Config) FromSnippet(name string) bool {
	return slices.ContainsFunc(c.Snippets, func(s *snippet.Snippet) bool { return s.Writes(name) })
}

// At returns a key, such as user.name, of the first of the named entries that a snippet writes.
func (c *Config) At(key string, names ...string) Place {
	for _, name := range names {
		var nearest Place
		for _, s := range slices.Backward(c.Snippets) {
			if !s.Writes(name) {
				continue
			}
			at, exact := s.At(name, key)
			if exact {
				return at
			}
			if !nearest.IsKnown() {
				nearest = at
			}
		}
		if nearest.IsKnown() {
			return nearest
		}
	}
	return Place{}
}

// AtLine returns a line of a file, a unit or a drop-in, counted from 1. That is a line of the snippet if it has the
// text as a block, or of the local file that it includes. Otherwise it is the place of the whole contents.
func (c *Config) AtLine(text *entry.Text, line int) Place {
	for _, s := range slices.Backward(c.Snippets) {
		if at, found := s.AtLine(text, line); found {
			return at
		}
	}
	return c.At("contents", text.Path)
}

// AtSetting returns a key of the cluster file, such as host.kernelArguments.0, as this node inherits it.
func (c *Config) AtSetting(key string) Place {
	return Place{Position: c.Node.Source(key), Key: indexes.ReplaceAllString(key, "[$1]$2")}
}

var indexes = regexp.MustCompile(`\.(\d+)(\.|$)`)
