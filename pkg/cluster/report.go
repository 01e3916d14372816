package cluster

import (
	"strconv"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// reportedError identifies an error without its arguments, which may name each node that inherits the mistake.
type reportedError struct {
	at     diag.Position
	format string
}

// errorf reports at the value of key, or at the nearest one above it if the key is not written.
func (l *loader) errorf(doc *yamldoc.Value, key, format string, args ...any) {
	at, path := locate(doc, key)
	this := reportedError{at: at, format: format}
	if l.failed[at] || l.reported[this] {
		return
	}
	l.reported[this] = true
	l.problems.Errorf(at, path, format, args...)
}

// advisef reports a warning or a note.
func (l *loader) advisef(r rule.Rule, doc *yamldoc.Value, key, format string, args ...any) {
	at, path := locate(doc, key)
	l.problems.Add(r.Problem(at, path, format, args...))
}

// keyErrorf reports at the key itself, for maps whose keys are the user's.
func (l *loader) keyErrorf(doc *yamldoc.Value, key, format string, args ...any) {
	v := doc.Nearest(key)
	l.problems.Errorf(v.KeyPos(), v.Path, format, args...)
}

// markFailed keeps later checks from reporting on the values that these problems point at.
func (l *loader) markFailed(problems diag.List) {
	for _, p := range problems {
		l.failed[p.Position] = p.Line > 0
	}
}

func locate(doc *yamldoc.Value, key string) (diag.Position, string) {
	v := doc.Nearest(key)
	return v.Pos(), v.Path
}

// item is the key of a list's element.
func item(key string, i int) string { return key + "." + strconv.Itoa(i) }
