package yamldoc

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
)

var libraryLine = regexp.MustCompile(`line (\d+): (.*)`)

// The library quotes values in these ways, and any value may be a password.
var (
	quotedValue  = regexp.MustCompile("(?s)(cannot (?:unmarshal|decode) \\S+) `.*?`( into | as a )")
	quotedKey    = regexp.MustCompile(`(invalid map key): .*`)
	quotedAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// SyntaxProblems gives positions, and where it can a cause, to an error of the YAML library. It quotes no value.
func SyntaxProblems(file string, data []byte, err error) diag.List {
	var problems diag.List
	if at, cause, found := BadCharacter(file, data); found {
		problems.Errorf(at, "", "not valid YAML: %s", cause)
		return problems
	}
	if anchor := quotedAnchor.FindStringSubmatch(err.Error()); anchor != nil {
		return unknownAnchor(file, data, anchor[1])
	}
	message := quotedValue.ReplaceAllString(err.Error(), "$1$2")
	message = quotedKey.ReplaceAllString(message, "$1")
	matches := libraryLine.FindAllStringSubmatch(message, -1)
	if matches == nil {
		matches = [][]string{{"", "1", strings.TrimPrefix(message, "yaml: ")}}
	}
	lines := strings.Split(string(data), "\n")
	for _, match := range matches {
		line, _ := strconv.Atoi(match[1])
		at := diag.Position{File: file, Line: line, Column: 1}
		hint := ""
		// The library often notices a line before or after the cause.
		for i := max(line-2, 0); i < min(line+1, len(lines)) && hint == ""; i++ {
			hint = pasteHint(lines[i])
			if hint != "" {
				at.Line = i + 1
			}
		}
		problems.Errorf(at, "", "not valid YAML: %s%s", match[2], hint)
	}
	return problems
}

// unknownAnchor finds the alias, for which the library gives no line.
func unknownAnchor(file string, data []byte, name string) (problems diag.List) {
	at := diag.Position{File: file, Line: 1, Column: 1}
	alias := regexp.MustCompile(`(?m)^(?:[^#\n]*?[\s\[{,])?(\*` + regexp.QuoteMeta(name) + `)(?:[^\w-]|$)`)
	if match := alias.FindSubmatchIndex(data); match != nil {
		before := data[:match[2]]
		at.Line += bytes.Count(before, []byte("\n"))
		at.Column = len(before) - bytes.LastIndexByte(before, '\n')
	}
	problems.Errorf(at, "", "not valid YAML: this alias names an unknown anchor; "+
		"define it further up, or quote a value that starts with *")
	return problems
}

// pasteHint names what an editor or a web page has left in a line, and the eye cannot see.
func pasteHint(line string) string {
	text := strings.TrimLeft(line, " ")
	switch {
	case strings.HasPrefix(text, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(text, "\u00a0"):
		return "; this line has a no-break space, so type its spaces again"
	case strings.HasPrefix(text, "```"):
		return "; remove the Markdown fence"
	case strings.HasPrefix(text, "<<<<<<<"):
		return "; resolve the merge conflict"
	}
	return ""
}
