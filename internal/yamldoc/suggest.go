package yamldoc

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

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
