package main

import "encoding/json"

// resultAsJSON prints a command's result for programs that ask for it.
func (a *app) resultAsJSON(result any) error {
	if a.format != "json" {
		return nil
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
