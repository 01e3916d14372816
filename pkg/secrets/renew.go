package secrets

import (
	"maps"
	"time"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// Expiry returns when the first certificate ends that parbake has made, and so can renew.
func (b *Bundle) Expiry() time.Time {
	end := b.notAfter()
	for name, a := range b.authorities {
		if a.cert.NotAfter.Before(end) && !b.isUsers(name) {
			end = a.cert.NotAfter
		}
	}
	return end
}

// NeedsRenewal reports whether Expiry is less than six months away, or past.
func (b *Bundle) NeedsRenewal(now time.Time) bool { return b.seed != nil && isNear(b.Expiry(), now) }

func isNear(end, now time.Time) bool { return now.AddDate(0, 6, 0).After(end) }

// Renew returns the secrets with certificates that are issued today. Every key and subject stays,
// so nodes with the old certificates and nodes with the new ones trust each other.
func (b *Bundle) Renew(now time.Time) *Bundle {
	other := b.other
	if other != nil {
		other = other.renewed(now)
	}
	return b.revised(b.renewed(now), other)
}

func (k *keySet) renewed(now time.Time) *keySet {
	renewed := *k
	renewed.issued = dayOf(now)
	renewed.authorities = maps.Clone(k.authorities)
	for name := range k.authorities {
		if !k.isUsers(name) {
			renewed.authorities[name] = renewed.deriveAuthority(name)
		}
	}
	return &renewed
}

// CheckExpiry warns of certificates that end within six months, and refuses those that have ended.
// The name of the file is for messages.
func (b *Bundle) CheckExpiry(c *cluster.Cluster, file string, now time.Time) (problems diag.List) {
	at := diag.Position{File: file}
	check := func(end time.Time, key, what, remedy string) {
		date := end.Format(time.DateOnly)
		switch {
		case now.After(end):
			problems.Errorf(at, key, "%s expired on %s; %s", what, date, remedy)
		case isNear(end, now):
			problems.Add(rule.CertificatesExpire.Problem(at, key, "%s expire on %s; %s", what, date, remedy))
		}
	}
	if !Needed(c) {
		return nil
	}
	check(b.Expiry(), "issued", "the certificates",
		"parbake apply renews them, and parbake rotate --renew does so in the secrets file alone")
	for _, name := range neededAuthorities(c) {
		if end := b.authorities[name].cert.NotAfter; isNear(end, now) && b.isUsers(name) {
			check(end, "authorities."+string(name), "your own authority and its certificates",
				"parbake cannot renew it: put a new certificate for the same key and subject here, "+
					"or before that day move to another with parbake rotate --authority "+string(name)+"=FILE")
		}
	}
	return problems
}
