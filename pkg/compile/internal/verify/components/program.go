package components

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// A program is one release of a subject, and the problems that have been found in its settings.
type program struct {
	subject
	cluster *cluster.Cluster
	release cluster.Version
	minor   int

	// settings holds each field by its path, and each flag as --NAME.
	// A flag that overrides a field also stands in that field's place.
	settings map[string]setting
	gates    gateSet

	problems              diag.List
	found, inOlderRelease map[mistake]bool
}

// A mistake is what stays the same of a problem from one release to the next.
type mistake struct {
	at                     diag.Position
	rule, key, label, text string
}

func newProgram(c *cluster.Cluster, s subject, release cluster.Version, inOlderRelease map[mistake]bool) *program {
	return &program{
		subject:        s,
		cluster:        c,
		release:        release,
		minor:          release.Minor,
		settings:       map[string]setting{},
		found:          map[mistake]bool{},
		inOlderRelease: inOlderRelease,
	}
}

// String names the program with its minor, such as kubelet 1.37.
func (p *program) String() string { return p.Name + " " + p.release.Series() }

func (p *program) isNewerThanTables() bool { return p.minor > component.Release(p.minor).Minor }

// report adds a problem at a setting's value.
func (p *program) report(r rule.Rule, s setting, format string, args ...any) {
	p.reportAt(r, s, p.source.Source(s.key), format, args...)
}

// reportName adds a problem at a setting's name.
func (p *program) reportName(r rule.Rule, s setting, format string, args ...any) {
	if s.inFlag {
		p.report(r, s, format, args...)
		return
	}
	p.reportAt(r, s, p.source.KeySource(s.key), format, args...)
}

func (p *program) reportAt(r rule.Rule, s setting, at diag.Position, format string, args ...any) {
	this := mistake{at, r.Name, s.key, s.label, s.text}
	if !p.inOlderRelease[this] {
		p.problems = append(p.problems, r.WarningIf(p.isNewerThanTables()).Problem(at, s.path, format, args...))
	}
	p.found[this] = true
}

// An unknown is a name that the program's minor does not have.
type unknown struct {
	// what is the name with its kind, such as "flag --port".
	what string
	// first and last are the minors that have it, if any.
	first, last int
	// meant is a known name that is close to it, as the user would write it.
	meant  string
	effect string
}

func (p *program) reportUnknown(r rule.Rule, s setting, u unknown) {
	remedy := "remove it"
	switch {
	case u.first > p.minor && p.Name == everyProgram.Name:
		remedy = fmt.Sprintf("it came with 1.%d; remove it until every node runs that", u.first)
	case u.first > p.minor:
		remedy = fmt.Sprintf("it came with 1.%d; remove it until every %s runs that", u.first, p.Name)
	case u.first != 0:
		remedy = fmt.Sprintf("1.%d was the last to have it; remove it", u.last)
	case u.meant != "":
		remedy = fmt.Sprintf("did you mean %s?", u.meant)
	}
	if u.first == 0 && p.isNewerThanTables() {
		p.reportName(r.AsNote(), s, "parbake knows no %s up to Kubernetes %s, and cannot tell whether %s has added it",
			u.what, component.Release(p.minor).Series(), p.release.Series())
		return
	}
	p.reportName(r, s, "%s has no %s, and %s; %s", p, u.what, u.effect, remedy)
}

// nearest returns the known name that a word is likely a slip for, if any. The names are many and
// alike, so the word must be closer than for a key of the cluster file.
func nearest(word string, known []string) (best string) {
	const longest = 100
	bestScore := 0.8
	word = strings.ToLower(word[:min(len(word), longest)])
	for _, name := range known {
		if score := levenshtein.Similarity(word, strings.ToLower(name), nil); score > bestScore {
			best, bestScore = name, score
		}
	}
	return best
}

// excuse marks a setting that the user has misspelt, so that no check reports it as missing.
func (p *program) excuse(name string) {
	if name != "" && !p.settings[name].isSet() {
		p.settings[name] = setting{broken: true}
	}
}
