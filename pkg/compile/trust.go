package compile

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

// PodTrust returns what the controller manager publishes to pods as the cluster's authority, in PEM.
func PodTrust(bundle *secrets.Bundle) string { return plan.Chains(bundle, secrets.Kubernetes) }

// addTrust adds what a lock says of the cluster's keys.
func addTrust(facts Facts, lock *cluster.Lock) {
	for name, fingerprint := range lock.Authorities {
		facts[record.Authority(name)] = fingerprint
	}
	for name, fingerprint := range lock.AlsoTrusted {
		facts[record.AlsoTrusted(name)] = fingerprint
	}
	facts.SetEpochs(lock.Secrets.Epochs())
}

// trustInvariants allow a node to move only to keys that it trusts, in a config that trusts its present ones.
func trustInvariants(facts Facts) (all []*plan.Invariant) {
	for _, fact := range authoritiesIn(facts) {
		all = append(all, &plan.Invariant{
			Fact:  fact,
			Topic: "a certificate authority",
			Judge: func(before, after Facts) string { return judgeAuthority(fact, before, after) },
		})
	}
	return append(all, &plan.Invariant{Fact: record.Epochs, Topic: "the epoch of the keys", Judge: judgeEpochs})
}

func authoritiesIn(facts Facts) []record.Fact {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(facts)), func(fact record.Fact) bool {
		return !fact.IsAuthority()
	})
}

const stepIsSkipped = "a step of the rotation is skipped, so old and new nodes do not trust each other; " +
	"apply the steps in order, with the newest secrets file, or re-image a node that has missed one"

func judgeAuthority(fact record.Fact, before, after Facts) string {
	switch {
	case after[fact] == "" || trustEachOther(fact, before, after):
		return ""
	case !record.EpochsMeet(before, after):
		return stepIsSkipped
	}
	return "old and new nodes do not trust each other; restore the secrets file and the lock"
}

func trustEachOther(fact record.Fact, a, b Facts) bool {
	trusts := func(facts Facts, issuer string) bool {
		other := facts[record.AlsoTrusted(fact.AuthorityName())]
		return sameFingerprint(facts[fact], issuer) || other != "" && sameFingerprint(other, issuer)
	}
	return trusts(a, b[fact]) && trusts(b, a[fact])
}

// sameFingerprint allows for a record, which holds only the start of what the lock holds.
func sameFingerprint(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// judgeEpochs speaks for the tokens and the service-account key, where the user keeps every authority.
func judgeEpochs(before, after Facts) string {
	isKnown := func(facts Facts) bool { return facts[record.Epochs] != "" || len(authoritiesIn(facts)) > 0 }
	isTold := func(fact record.Fact) bool { return judgeAuthority(fact, before, after) != "" }
	if !isKnown(before) || !isKnown(after) || record.EpochsMeet(before, after) ||
		slices.ContainsFunc(authoritiesIn(before), isTold) {
		return ""
	}
	return stepIsSkipped
}
