package project

import (
	"fmt"

	"github.com/parbake/parbake/internal/workflow/report"
	"github.com/parbake/parbake/pkg/diag"
)

// An Error says that the input was refused. [Options].Report has heard of its problems.
type Error struct {
	// Problems holds at least one error, and the warnings and notes that were found with it.
	Problems diag.List
}

// Error gives one problem a line.
func (e *Error) Error() string { return e.Problems.String() }

// report passes on the problems that are new, and returns an error if any stops the work.
func (p *Project) report(problems diag.List) error {
	if p.cluster != nil {
		problems = problems.Silenced(p.cluster.Silence)
	}
	problems = report.Prepare(problems, p.options.Strict)
	for _, problem := range problems {
		if p.options.Report != nil && !p.reported[problem] {
			p.reported[problem] = true
			p.options.Report(problem)
		}
	}
	if problems.HasErrors() {
		return &Error{Problems: problems}
	}
	return nil
}

func (p *Project) wrotef(format string, args ...any) {
	if p.options.Wrote != nil {
		p.options.Wrote(fmt.Sprintf(format, args...))
	}
}
