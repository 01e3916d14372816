package snippet

import (
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// AtFileLine is AtLine for a unit that stands under storage.files. An entry of systemd.units that only enables it
// has the same name, and AtLine would look there.
func (s *Snippet) AtFileLine(text *entry.Text, line int) (Place, bool) {
	lines := strings.Split(text.Contents, "\n")
	if !s.Writes(text.Path) || line < 1 || line > len(lines) {
		return Place{}, false
	}
	for _, file := range s.source().doc.Get("storage.files").Elements() {
		if file.Nearest("path").Text != text.Path {
			continue
		}
		for _, v := range textsOf(file) {
			if at, found := s.findLine(v, strings.TrimSpace(lines[line-1]), line); found {
				return at, true
			}
		}
	}
	return Place{}, false
}
