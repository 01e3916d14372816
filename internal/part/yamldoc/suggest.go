package yamldoc

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/parbake/parbake/pkg/diag"
)

// UnknownKey is the problem of a map's value whose key is none of the known ones.
func UnknownKey(item *Value, known []string) diag.Problem {
	p := diag.Problem{Position: item.KeyPos(), Severity: diag.Error, Key: item.Path}
	p.Message = fmt.Sprintf("unknown key %q; %s", item.Name, Suggest(item.Name, known))
	// In {password:secret} and {password: se,cret}, YAML takes a part of the secret for a key with no value.
	if !item.IsSet() {
		p.Key = strings.TrimSuffix(strings.TrimSuffix(item.Path, printable(item.Name)), ".")
		p.Message = "unknown key with no value; put a space after a colon, and quote a value that holds a comma; " +
			Suggest(item.Name, known)
	}
	return p
}

// Suggest gives the remedy for a word that is not known: the nearest known
// word, or a list of them if none is near.
func Suggest(word string, known []string) string {
	const mostListed = 24
	best, bestScore := "", 0.55
	word = strings.ToLower(word[:min(len(word), 253)])
	for _, candidate := range known {
		if score := levenshtein.Match(word, strings.ToLower(candidate), nil); score > bestScore {
			best, bestScore = candidate, score
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) == 0:
		return "none is defined"
	case len(known) > mostListed:
		return "expected one of " + strings.Join(known[:mostListed], ", ") + ", ..."
	}
	return "expected one of " + strings.Join(known, ", ")
}
