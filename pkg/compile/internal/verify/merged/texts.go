package merged

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// textsOf sorts as systemd does, so that a unit comes before its drop-ins.
func textsOf(entries entry.List) []*entry.Text {
	texts := make([]*entry.Text, 0, 2*len(entries))
	for _, e := range entries {
		texts = append(texts, e.Texts...)
	}
	slices.SortFunc(texts, func(a, b *entry.Text) int { return strings.Compare(a.Path, b.Path) })
	return texts
}

func (c *Config) searchTexts(path string) (int, bool) {
	return slices.BinarySearchFunc(c.texts, path, func(t *entry.Text, path string) int {
		return strings.Compare(t.Path, path)
	})
}

// TextAt returns what the config writes to a path, or nil. What Ignition downloads is missing from it.
func (c *Config) TextAt(path string) *entry.Text {
	if i, found := c.searchTexts(path); found {
		return c.texts[i]
	}
	return nil
}

// Text returns the contents of a path, and whether the config writes it.
func (c *Config) Text(path string) (string, bool) {
	if text := c.TextAt(path); text != nil {
		return text.Contents, true
	}
	return "", false
}

// HasContents reports whether the config writes a text that is not empty.
func (c *Config) HasContents(path string) bool {
	contents, _ := c.Text(path)
	return contents != ""
}

// TextsUnder returns the texts whose paths start with prefix.
func (c *Config) TextsUnder(prefix string) []*entry.Text {
	first, _ := c.searchTexts(prefix)
	end := first
	for end < len(c.texts) && strings.HasPrefix(c.texts[end].Path, prefix) {
		end++
	}
	return c.texts[first:end]
}
