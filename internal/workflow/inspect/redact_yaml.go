package inspect

import (
	"regexp"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
)

// secretKeys match YAML up to a secret value, which may have several words and lines.
// The group of each is what stands before the key on its line.
var secretKeys = []redact.Pattern{
	redact.NewPattern(`(?mi)^([ \t-]*)(?:[\w.-]*`+secretName+`):[ \t]+`, secretNameHints...),
	// kubeadm's extraArgs, and a container's env.
	redact.NewPattern(`(?mi)^[ \t-]*name:[ \t]+["']?[\w.-]*`+secretName+`["']?\r?\n([ \t]*)value:[ \t]+`,
		secretNameHints...),
	// The kubelet's request headers, whose names are the user's.
	redact.NewPattern(`(?m)^([ \t]*)staticPodURLHeader:\s+`, "staticpodurlheader"),
}

// noSecret matches a value that only says where a secret is, or that is a comment or a map on one line.
var noSecret = regexp.MustCompile(`^(?:["']?(?:/|<|\$[({\w])|[{#\r\n]|\z)`)

// hideYAMLValues returns text without the values of secretKeys, which it adds to the entry's secrets.
func (e *Entry) hideYAMLValues(text, lower string) string {
	for _, key := range secretKeys {
		if !key.MayMatch(lower) {
			continue
		}
		var out strings.Builder
		done := 0
		for _, match := range key.FindAllStringSubmatchIndex(text, -1) {
			start := match[1]
			indent := match[3] - match[2]
			if start < done {
				continue
			}
			value := valueAt(text[start:], indent)
			if noSecret.MatchString(value) || isSwitch(value) {
				continue
			}
			e.secrets = append(e.secrets, value)
			out.WriteString(text[done:start] + redact.Hidden)
			done = start + len(value)
		}
		text = out.String() + text[done:]
	}
	return text
}

// valueAt returns the first line of text, and those after it that stand deeper than indent.
func valueAt(text string, indent int) string {
	end := 0
	for line := range strings.Lines(text) {
		depth := len(line) - len(strings.TrimLeft(line, " "))
		if end > 0 && depth <= indent && strings.TrimSpace(line) != "" {
			break
		}
		end += len(line)
	}
	return strings.TrimRight(text[:end], " \t\r\n")
}
