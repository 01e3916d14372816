// Package diag holds problems that point at a place in an input file.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a file. The zero value means "nowhere": a default.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String gives file:line:column, without the parts that are unknown.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Severity says whether a problem stops the work.
type Severity string

// The severities.
const (
	// Error is for what certainly fails on the machine.
	Error Severity = "error"
	// Warning is for what likely fails.
	Warning Severity = "warning"
	// Note is for advice, such as a release's end of support. It never stops the work.
	Note Severity = "note"
)

// Problem is one thing that is wrong, with its remedy.
type Problem struct {
	Position
	Severity Severity `json:"severity"`
	// Key is the path of the setting in its file, such as nodes[2].ip.
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
	// Rule names the kind of problem, as the manual lists it. What cannot be read at all has none.
	Rule string `json:"rule,omitempty"`
}

// String gives the form that editors and CI systems link to the source.
func (p Problem) String() string {
	parts := []string{p.Position.String(), string(p.Severity), p.Key, p.Message}
	text := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
	if p.Rule == "" {
		return text
	}
	// The name goes before any indented lines, which hold a list or something to paste.
	headline, _, _ := strings.Cut(text, "\n  ")
	return headline + " [" + p.Rule + "]" + text[len(headline):]
}

// List collects problems, so that one run reports them all.
type List []Problem

// Errorf adds an error.
func (l *List) Errorf(at Position, key, format string, args ...any) {
	*l = append(*l, Problem{Position: at, Severity: Error, Key: key, Message: fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (l *List) Warnf(at Position, key, format string, args ...any) {
	*l = append(*l, Problem{Position: at, Severity: Warning, Key: key, Message: fmt.Sprintf(format, args...)})
}

// Notef adds a note.
func (l *List) Notef(at Position, key, format string, args ...any) {
	*l = append(*l, Problem{Position: at, Severity: Note, Key: key, Message: fmt.Sprintf(format, args...)})
}

// Add adds a problem.
func (l *List) Add(p Problem) { *l = append(*l, p) }

// HasErrors reports whether any problem is more than a warning.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return p.Severity == Error })
}

// Silenced returns the list without the warnings and notes of the named rules.
func (l List) Silenced(rules []string) List {
	if len(rules) == 0 {
		return l
	}
	return slices.DeleteFunc(slices.Clone(l), func(p Problem) bool {
		return p.Severity != Error && slices.Contains(rules, p.Rule)
	})
}

// Sorted returns the problems in reading order. Each stands once, however many
// nodes inherited the setting at fault.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortFunc(sorted, func(a, b Problem) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.Key, b.Key),
		)
	})
	return slices.CompactFunc(sorted, func(a, b Problem) bool {
		return a.Position == b.Position && a.Message == b.Message
	})
}

// String gives one problem a line.
func (l List) String() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the list as an error if it holds any error, and nil otherwise.
func (l List) Err() error {
	if !l.HasErrors() {
		return nil
	}
	return errors.New(l.Sorted().String())
}
