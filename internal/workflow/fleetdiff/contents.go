package fleetdiff

import (
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
)

// contents returns what a config writes to a path, or nothing.
func contents(config inspect.Config, path string) string {
	for _, e := range config {
		if e.Name == path {
			return e.Contents
		}
	}
	return ""
}

// variable returns a value from one of a config's environment files, or nothing.
func variable(config inspect.Config, path, name string) string {
	for line := range strings.Lines(contents(config, path)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.Trim(value, "\"\n")
		}
	}
	return ""
}
