package manifest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/rule"
)

// breaksApply tells the characters that kubectl leaves bare in the JSON that it sends, and that YAML forbids.
// The API server reads the body of a server-side apply as YAML.
func breaksApply(r rune) bool {
	const nextLine = 0x85
	return r >= 0x7f && r <= 0x9f && r != nextLine || r == 0xfffe || r == 0xffff
}

// checkCharacters reports the first string in a value that has such a character.
func (c *checker) checkCharacters(v kubedoc.Value) {
	if !holdsBreakingCharacter(v.Data) {
		return
	}
	for v.Text() == "" {
		children := append(v.Fields(), v.Items()...)
		v = children[slices.IndexFunc(children, func(child kubedoc.Value) bool {
			return holdsBreakingCharacter(child.Data)
		})]
	}
	found, _ := utf8.DecodeRuneInString(v.Text()[strings.IndexFunc(v.Text(), breaksApply):])
	c.report(rule.ManifestControlCharacter, v,
		"this value has the character %U, which the API server refuses in a server-side apply; "+
			"remove it, or use base64 where the kind takes that", found)
}

func holdsBreakingCharacter(data any) bool {
	switch data := data.(type) {
	case string:
		return strings.ContainsFunc(data, breaksApply)
	case []any:
		return slices.ContainsFunc(data, holdsBreakingCharacter)
	case map[string]any:
		for _, value := range data {
			if holdsBreakingCharacter(value) {
				return true
			}
		}
	}
	return false
}
