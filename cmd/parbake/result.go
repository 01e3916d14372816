package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/term"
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

// orEmpty makes a list that JSON gives as [], and not as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (a *app) printRemoved(dir string, names []string) {
	for _, name := range names {
		fmt.Fprintf(a.stdout, "Removed %s\n", filepath.Join(dir, name))
	}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
