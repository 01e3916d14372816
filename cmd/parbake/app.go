package main

import (
	"fmt"
	"io"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/workflow/report"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
)

// app holds the streams and the flags that commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	strict      bool
	format      string
	secretsPath string

	// started is set once the command line has been accepted.
	started bool
	// silence are the rules that the open cluster file silences.
	silence []string
	// problems are those reported so far. In JSON they are printed together, at the end.
	problems diag.List
	reported map[diag.Problem]bool
	// problemsAreResult sends that JSON to stdout, even if there are none.
	problemsAreResult bool
}

// open opens a project as the flags say.
func (a *app) open(file string) (*project.Project, error) {
	p, err := project.Open(file, a.projectOptions())
	if err != nil {
		return nil, err
	}
	a.silence = p.Cluster().Silence
	return p, nil
}

func (a *app) projectOptions() project.Options {
	options := project.Options{
		Strict:   a.strict,
		Report:   a.printProblem,
		Wrote:    a.note,
		Progress: a.nodeProgress("Checking"),
	}
	if a.secretsPath == "-" {
		options.Secrets = project.SecretsReader("stdin", a.stdin)
	} else if a.secretsPath != "" {
		options.Secrets = project.SecretsFile(a.secretsPath)
	}
	return options
}

// note tells a person what happened. Programs that ask for JSON get only that.
func (a *app) note(message string) {
	if a.format != "json" {
		fmt.Fprintln(a.stderr, redact.Message(message))
	}
}

func (a *app) notef(format string, args ...any) { a.note(fmt.Sprintf(format, args...)) }

// report prints the problems that are new, and returns an error if any stops the work.
func (a *app) report(problems diag.List) error {
	problems = report.Prepare(problems.Silenced(a.silence), a.strict)
	for _, p := range problems {
		a.printProblem(p)
	}
	if problems.HasErrors() {
		return exitError(exitRefused)
	}
	return nil
}

func (a *app) printProblem(p diag.Problem) {
	if a.reported[p] {
		return
	}
	if a.reported == nil {
		a.reported = map[diag.Problem]bool{}
	}
	a.reported[p] = true
	a.problems = append(a.problems, p)
	if a.format == "github" {
		fmt.Fprintln(a.stdout, report.Annotation(p))
	} else {
		a.note(p.String())
	}
}

// fail reports an error that has no place in a file.
func (a *app) fail(err error) {
	a.problems.Errorf(diag.Position{}, "", "%s", redact.Message(err.Error()))
	a.notef("parbake: %v", err)
}

func (a *app) flushProblems() {
	if a.format != "json" {
		return
	}
	// There is nowhere left to report a failed write to.
	result := map[string]diag.List{"problems": orEmpty(a.problems)}
	if a.problemsAreResult {
		_ = writeJSON(a.stdout, result)
	} else if len(a.problems) > 0 {
		_ = writeJSON(a.stderr, result)
	}
}
