package cluster

import (
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

func (l *loader) checkSilence() {
	known := rule.Names()
	for i, name := range l.Silence {
		if !slices.Contains(known, name) {
			l.errorf(l.doc, item("silence", i), "unknown rule %q; %s", name, yamldoc.Suggest(name, known))
		}
	}
}
