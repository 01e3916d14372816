// Package containers checks the settings of containerd and Docker.
package containers

import (
	"strings"

	"github.com/agext/levenshtein"

	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Check reports the problems of a node's container runtime.
func Check(c *merged.Config) {
	checkSharedLogins(c)
	if len(c.Snippets) == 0 {
		return
	}
	if c.Has(containerd.ConfigPath) {
		checkContainerd(c)
	}
	if c.Node.RunsDocker() {
		checkDocker(c)
	}
}

// misspelt returns the known word that a word is nearly. A word that is near none may be newer than our tables.
func misspelt(word string, known []string) (meant string, found bool) {
	const shortestWord, mostEdits = 5, 2
	fewest := mostEdits + 1
	for _, candidate := range known {
		if len(candidate) < shortestWord || len(word) > len(candidate)+mostEdits {
			continue
		}
		if edits := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil); edits < fewest {
			meant, fewest = candidate, edits
		}
	}
	return meant, meant != ""
}
