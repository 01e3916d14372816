package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
)

// Source: src/Runner.Common/ActionCommand.cs and src/Runner.Worker/ActionCommandManager.cs in actions/runner.
var (
	annotationCommands = map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Note: "notice"}

	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// Annotation returns the line with which GitHub Actions shows a problem on a pull request.
// Its message repeats the position, because the job's log shows nothing else.
func Annotation(p diag.Problem) string {
	properties := "title=" + escapeProperty(cmp.Or(p.Rule, "parbake"))
	// The runner makes an absolute path relative to the repository, whichever folder the step runs in.
	if file, err := filepath.Abs(p.File); p.File != "" && err == nil {
		properties += ",file=" + escapeProperty(file)
	}
	if p.Line > 0 {
		properties += fmt.Sprintf(",line=%d,col=%d", p.Line, max(p.Column, 1))
	}
	command := annotationCommands[p.Severity]
	p.Severity = ""
	return "::" + command + " " + properties + "::" + escapeMessage(p.String())
}
