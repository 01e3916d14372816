// Package diagtest lets a test mark, in its input, the place at which it expects a problem.
package diagtest

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parbake/parbake/pkg/diag"
)

// Mark stands before the value that a problem must point at.
const Mark = "▸"

// Unmark returns text without its mark, and the position that the mark had.
func Unmark(file, text string) (string, diag.Position) {
	before, after, marked := strings.Cut(text, Mark)
	if !marked {
		return text, diag.Position{}
	}
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return before + after, diag.Position{
		File:   file,
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(line) + 1,
	}
}

// Expect demands exactly one problem, at that place, of that severity, whose message holds want.
func Expect(t *testing.T, problems diag.List, at diag.Position, severity diag.Severity, want string) {
	t.Helper()
	matches := func(p diag.Problem) bool {
		return p.Position == at && p.Severity == severity && strings.Contains(p.Message, want)
	}
	if len(problems) != 1 || !matches(problems[0]) {
		t.Errorf("want one %s at %s that says %q, got:\n%s", severity, at, want, problems)
	}
}
