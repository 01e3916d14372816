package verify

import (
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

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

func (c *checker) searchTexts(path string) (int, bool) {
	return slices.BinarySearchFunc(c.texts, path, func(t *entry.Text, path string) int {
		return strings.Compare(t.Path, path)
	})
}

// text returns the contents of a path, and whether the config writes it.
func (c *checker) text(path string) (string, bool) {
	if i, found := c.searchTexts(path); found {
		return c.texts[i].Contents, true
	}
	return "", false
}

func (c *checker) hasContents(path string) bool {
	contents, _ := c.text(path)
	return contents != ""
}

// textsUnder returns the texts whose paths start with prefix.
func (c *checker) textsUnder(prefix string) []*entry.Text {
	first, _ := c.searchTexts(prefix)
	end := first
	for end < len(c.texts) && strings.HasPrefix(c.texts[end].Path, prefix) {
		end++
	}
	return c.texts[first:end]
}

// options returns the lines of a unit, a drop-in or a networkd file.
func (c *checker) options(t *entry.Text) []*unit.UnitOption {
	options, err := t.Options()
	if err != nil {
		c.errorf(c.origin(t.Path), "contents", "systemd cannot read %s: %v", t.Path, err)
	}
	return options
}
