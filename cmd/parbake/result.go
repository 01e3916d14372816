package main

import (
	"encoding/json"
	"io"
)

// resultAsJSON prints a command's result for programs that ask for it.
func (a *app) resultAsJSON(result any) error {
	if a.format != "json" {
		return nil
	}
	return writeJSON(a.stdout, result)
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
