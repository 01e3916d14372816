// Package report words and prepares what a user is told.
package report

import (
	"fmt"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/pkg/diag"
)

// A Func shows problems to the user, and returns an error if any of them stops the work.
type Func func(diag.List) error

// Prepare returns the problems in reading order, and without the credentials that they quote.
// If strict is set, each warning becomes an error.
func Prepare(problems diag.List, strict bool) diag.List {
	prepared := problems.Sorted()
	for i := range prepared {
		p := &prepared[i]
		// A message may quote any value, and a credential may have been pasted into any key.
		p.Key = redact.Message(p.Key)
		p.Message = redact.Message(p.Message)
		if strict && p.Severity == diag.Warning {
			p.Severity = diag.Error
		}
	}
	return prepared
}

// Count gives "1 node" or "3 nodes".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
