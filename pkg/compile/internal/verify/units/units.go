// Package units checks units and drop-ins as systemd will read them.
package units

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/diag"
)

// Check reports the problems of a node's units. It reads only those that a snippet touches, and what they name.
func Check(c *merged.Config) {
	checkLineLengths(c)
	n := node{Config: c}
	if !n.findSnippetEntries() {
		return
	}
	// A line draws one message, so the gravest checks come first.
	for _, u := range n.changedUnits() {
		if !u.masked && n.checkLoads(u) {
			n.checkRequirements(u)
			n.checkPrograms(u)
			n.checkEnvironmentFiles(u)
			n.checkAccounts(u)
		}
	}
	for _, text := range n.texts {
		n.checkLines(text)
	}
	for _, name := range n.named {
		n.checkState(name)
	}
	n.checkLinks()
	n.checkOrdering()
}

// A node is a config, with what has been worked out about its units.
type node struct {
	*merged.Config
	// texts are those in the folder of units that a snippet writes.
	texts []*entry.Text
	// named are the units that a snippet writes, changes, enables, disables or masks.
	named []string
	// hasSharedTexts is set if one of the texts is for many units. parbake writes none such.
	hasSharedTexts bool

	units    map[string]*unit
	reported map[spot]bool
	// atBoot and onDemand are worked out only once there is a problem to grade.
	atBoot, onDemand map[string]bool
}

// A spot is a line of a text.
type spot struct {
	text *entry.Text
	line int
}

func (n *node) findSnippetEntries() (found bool) {
	for _, s := range n.Snippets {
		for _, e := range s.Entries {
			rest, inFolder := strings.CutPrefix(e.Name, entry.UnitDir)
			if !inFolder || n.isWrittenTwice(e.Name) {
				continue
			}
			found = true
			if name := ownerOf(rest); isUnitName(name) {
				n.named = append(n.named, name)
			}
			for _, written := range e.Texts {
				if text := n.TextAt(written.Path); text != nil {
					n.texts = append(n.texts, text)
				}
			}
		}
	}
	slices.Sort(n.named)
	n.named = slices.Compact(n.named)
	slices.SortFunc(n.texts, func(a, b *entry.Text) int { return strings.Compare(a.Path, b.Path) })
	n.texts = slices.Compact(n.texts)
	n.hasSharedTexts = slices.ContainsFunc(n.texts, isShared)
	return found
}

// isWrittenTwice reports whether a path is both a file and a unit, which the checks of files refuse.
func (n *node) isWrittenTwice(file string) bool {
	texts := n.TextsUnder(file)
	return len(texts) > 1 && texts[1].Path == file
}

// isUsers reports whether a snippet wrote a text.
func (n *node) isUsers(text *entry.Text) bool {
	_, found := slices.BinarySearchFunc(n.texts, text.Path, func(t *entry.Text, path string) int {
		return strings.Compare(t.Path, path)
	})
	return found
}

func (n *node) placeOf(at spot) merged.Place { return n.AtLine(at.text, at.line) }

// reportLine reports the first problem of a line, although several units may read it.
func (n *node) reportLine(r rule.Rule, at spot, format string, args ...any) {
	if n.reported[at] {
		return
	}
	if n.reported == nil {
		n.reported = map[spot]bool{}
	}
	n.reported[at] = true
	n.Report(r, n.placeOf(at), format, args...)
}

// reportFailure is reportLine for what keeps a unit from starting. That is an error only if it is certain to matter.
func (n *node) reportFailure(r rule.Rule, u *unit, at spot, format string, args ...any) {
	var doubt string
	switch {
	case r.Severity != diag.Error:
	case n.MergesAtBoot():
		doubt = " (unless the config that is merged at boot mends it)"
	case !n.isStarted(u.name):
		doubt = " (parbake sees nothing that starts it)"
	case u.own != nil && n.isUsers(u.own) && n.hasCondition(u, ""):
		doubt = " (which matters only where its condition holds)"
	}
	n.reportLine(r.WarningIf(doubt != ""), at, "%s%s", fmt.Sprintf(format, args...), doubt)
}
