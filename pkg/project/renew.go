package project

import (
	"fmt"
	"time"

	"github.com/parbake/parbake/pkg/secrets"
)

// A Renewal gives a cluster's certificates new dates. Every key stays.
type Renewal struct {
	// Ends is when the present certificates end, and Until when the new ones do.
	Ends, Until time.Time
	// Expired is set if Ends is past.
	Expired bool

	project *Project
	renewed *secrets.Bundle
}

func (r *Renewal) String() string {
	verb := "expire"
	if r.Expired {
		verb = "expired"
	}
	return fmt.Sprintf("The certificates %s on %s, and are renewed until %s.",
		verb, r.Ends.Format(time.DateOnly), r.Until.Format(time.DateOnly))
}

// PlanRenewal renews, in memory, certificates that end within six months or have ended. It returns nil if none do.
// Call it before all else that reads the secrets: later compilers use the new certificates, so no config
// may reach a node before [Renewal.Save].
//
// It does not renew secrets that come through a pipe, and reports their expiry as any other call does.
func (p *Project) PlanRenewal(now time.Time) (*Renewal, error) {
	if p.isFirstUse() {
		return nil, nil
	}
	bundle, err := p.secretsOfAnyAge()
	if err != nil {
		return nil, err
	}
	var renewal *Renewal
	if bundle.NeedsRenewal(now) && !p.SecretsArePiped() {
		renewal = p.renew(bundle, now)
		bundle = renewal.renewed
	}
	if err := p.use(bundle, now); err != nil {
		return nil, err
	}
	return renewal, nil
}

// Renew is [Project.PlanRenewal] for certificates of any age, and for secrets from anywhere.
func (p *Project) Renew(now time.Time) (*Renewal, error) {
	if !secrets.Needed(p.cluster) {
		return nil, fmt.Errorf("%s has no certificates to renew: its nodes run neither etcd nor a control plane",
			p.cluster.Path)
	}
	if p.isFirstUse() {
		return nil, fmt.Errorf("%s does not exist, so there is nothing to renew; restore it or pass --secrets",
			p.cluster.SecretsPath())
	}
	bundle, err := p.secretsOfAnyAge()
	if err != nil {
		return nil, err
	}
	renewal := p.renew(bundle, now)
	if err := p.use(renewal.renewed, now); err != nil {
		return nil, err
	}
	return renewal, nil
}

func (p *Project) secretsOfAnyAge() (*secrets.Bundle, error) {
	if p.bundle != nil {
		return p.bundle, nil
	}
	bundle, problems, err := p.loadSecrets()
	if err == nil && bundle == nil {
		err = p.report(problems)
	}
	return bundle, err
}

func (p *Project) renew(bundle *secrets.Bundle, now time.Time) *Renewal {
	renewed := bundle.Renew(now)
	ends := bundle.Expiry()
	return &Renewal{Ends: ends, Until: renewed.Expiry(), Expired: now.After(ends), project: p, renewed: renewed}
}

// use has later compilers use a bundle. The lock stays as it is, since it must never be ahead of the secrets file.
func (p *Project) use(bundle *secrets.Bundle, now time.Time) error {
	if err := p.report(bundle.CheckExpiry(p.cluster, p.secretsName(), now)); err != nil {
		return err
	}
	if bundle != p.bundle {
		p.bundle, p.compiler = bundle, nil
	}
	return nil
}

// Secrets returns the renewed secrets.
func (r *Renewal) Secrets() *secrets.Bundle { return r.renewed }

// Save writes the secrets file and the lock. For a nil Renewal it does nothing.
func (r *Renewal) Save() error {
	if r == nil {
		return nil
	}
	if err := r.project.ReplaceSecrets(r.renewed); err != nil {
		return fmt.Errorf("cannot renew the certificates: %w; parbake rotate --renew -o FILE writes elsewhere", err)
	}
	return nil
}
