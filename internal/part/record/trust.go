package record

import (
	"slices"
	"strconv"
	"strings"
)

// AlsoTrusted is the fact that holds the Fingerprint of the authority which a node trusts during a rotation,
// beside the one that issues.
func AlsoTrusted(name string) Fact { return Fact("alsoTrusted." + name) }

// AuthorityName returns the name that Authority was given.
func (f Fact) AuthorityName() string { return strings.TrimPrefix(string(f), authorityPrefix) }

// Epochs numbers the seed that a node's keys come from, and during a rotation, after a comma, the one that it
// also trusts. So the first rotation goes through 1,2 and 2,1 to 2. A config from before that lacks the fact.
const Epochs Fact = "secrets.epochs"

// SetEpochs sets that fact, unless it would only say 1.
func (f Facts) SetEpochs(epochs []int) {
	if len(epochs) == 1 && epochs[0] == 1 {
		return
	}
	words := make([]string, len(epochs))
	for i, epoch := range epochs {
		words[i] = strconv.Itoa(epoch)
	}
	f[Epochs] = strings.Join(words, ",")
}

// EpochsMeet reports whether each of two configs trusts the epoch that the other's keys come from.
func EpochsMeet(a, b Facts) bool {
	ofA, ofB := a.epochs(), b.epochs()
	return slices.Contains(ofA, ofB[0]) && slices.Contains(ofB, ofA[0])
}

func (f Facts) epochs() []string {
	if f[Epochs] == "" {
		return []string{"1"}
	}
	return strings.Split(f[Epochs], ",")
}
