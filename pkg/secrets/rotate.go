package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
)

// Step is how far a rotation has come. The configs of two adjacent steps trust each other.
type Step int

// The steps. The third drops the old keys, and so leads back to AtRest.
const (
	// AtRest has one set of keys.
	AtRest Step = iota
	// TrustsNext issues from the old keys, and also trusts the new ones.
	TrustsNext
	// IssuesFromNext issues from the new keys, and still trusts the old ones.
	IssuesFromNext
)

// Step says how far a rotation has come.
func (b *Bundle) Step() Step {
	switch {
	case b.other == nil:
		return AtRest
	case b.other.rotations > b.rotations:
		return TrustsNext
	}
	return IssuesFromNext
}

// Epoch numbers the seed that issues. The first has 1, and each rotation brings the next.
func (b *Bundle) Epoch() int { return b.epoch() }

func (k *keySet) epoch() int { return k.rotations + 1 }

// AlsoTrusted returns the keys that nodes trust during a rotation, beside those that issue. Otherwise it returns nil.
func (b *Bundle) AlsoTrusted() *Bundle {
	if b.other == nil {
		return nil
	}
	return &Bundle{keySet: *b.other, encryptionKeys: b.encryptionKeys}
}

// Rotate returns the secrets of the next step. The first step makes a new seed, since whoever has the old one
// can derive every key. It alone takes successors, and needs one for each authority that the user has supplied.
func (b *Bundle) Rotate(c *cluster.Cluster, now time.Time, successors map[Authority]Successor) (*Bundle, error) {
	switch {
	case b.seed == nil:
		return nil, fmt.Errorf("%s has no keys to rotate: its nodes run neither etcd nor a control plane", c.Path)
	case b.other != nil && len(successors) > 0:
		return nil, errors.New("the next authorities were chosen in step 1; to choose others, undo the rotation first")
	case b.Step() == TrustsNext:
		return b.revised(b.other, &b.keySet), nil
	case b.Step() == IssuesFromNext:
		return b.revised(&b.keySet, nil), nil
	}

	next := newKeySet(b.rotations+1, now)
	if err := b.handOver(next, successors, now); err != nil {
		return nil, err
	}
	next.deriveMissing(c)
	rotated := b.revised(&b.keySet, next)
	if c.Lock.Authorities[string(Kubernetes)] != "" {
		// etcd may hold what the old seed's key has encrypted, even if the cluster file no longer says so.
		rotated.needEncryptionKey()
	}
	return rotated, nil
}

// Undo returns the secrets of the step before. That of step 1 forgets the new keys.
// That of step 3 needs the old keys back, and takes them from retired, which is the text of the file at step 2.
func (b *Bundle) Undo(c *cluster.Cluster, retired []byte) (*Bundle, error) {
	switch b.Step() {
	case TrustsNext:
		return b.revised(&b.keySet, nil), nil
	case IssuesFromNext:
		return b.revised(b.other, &b.keySet), nil
	case AtRest:
	}
	old, problems := parse("the retired secrets", retired)
	if old == nil {
		return nil, problems.Err()
	}
	if old.Step() != IssuesFromNext || !bytes.Equal(old.seed, b.seed) {
		return nil, errors.New("the retired secrets are not those of this cluster's last rotation")
	}
	old.other.deriveMissing(c)
	return b.revised(&b.keySet, old.other), nil
}

// revised returns the file's next revision, with those keys.
func (b *Bundle) revised(issuing, other *keySet) *Bundle {
	return &Bundle{
		keySet:         *issuing,
		other:          other,
		encryptionKeys: b.encryptionKeys,
		revision:       b.revision + 1,
		text:           b.text,
	}
}

// names returns those of the authorities that the set holds, sorted.
func (k *keySet) names() []Authority { return slices.Sorted(maps.Keys(k.authorities)) }

// IsRetiredIn reports whether a file's text holds both seeds of these secrets, which are in step 2.
func (b *Bundle) IsRetiredIn(text []byte) bool {
	old, _ := parse("", text)
	return old != nil && old.Step() == IssuesFromNext && b.Step() == IssuesFromNext &&
		bytes.Equal(old.seed, b.seed) && bytes.Equal(old.other.seed, b.other.seed)
}
