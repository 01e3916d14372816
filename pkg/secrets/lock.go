package secrets

import (
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// checkLock accepts the secrets that a lock names, and later revisions of them. The secrets are always written
// first, so a lock that is behind only has to follow, and one that is ahead means an older copy of the secrets.
func (b *Bundle) checkLock(file string, lock *cluster.Lock) (problems diag.List) {
	if len(lock.Authorities) > 0 && b.revision < lock.Secrets.Revision {
		problems.Errorf(lock.Source("secrets"), "secrets",
			"the cluster's secrets have been rotated or renewed, and %s is an older copy (revision %d, not %d); "+
				"use the newest copy, or if that is lost and was never applied, restore the lock from git",
			file, b.revision, lock.Secrets.Revision)
		return problems
	}
	for name, issuer := range lock.Authorities {
		other := lock.AlsoTrusted[name]
		ours := b.fingerprints(Authority(name))
		hasMovedOn := b.revision > lock.Secrets.Revision
		key := "authorities." + name
		switch {
		case hasMovedOn && (slices.Contains(ours, issuer) || slices.Contains(ours, other)):
		case hasMovedOn:
			problems.Errorf(lock.Source(key), key, "%s holds another %s authority: it is another cluster's, "+
				"or this lock is from before a rotation; use this cluster's secrets and its newest lock", file, name)
		case ours[0] != issuer:
			problems.Errorf(lock.Source(key), key, "%s holds another cluster's %s authority; "+
				"use this cluster's secrets, or delete the lock to start a new cluster", file, name)
		case other != "" && !slices.Contains(ours, other):
			key = "alsoTrusted." + name
			problems.Errorf(lock.Source(key), key, "%s is from another rotation than the lock; "+
				"use the secrets of whoever wrote the lock, or restore the lock that goes with these", file)
		}
	}
	return problems
}

// fingerprints returns that of the authority which issues, and then that of the one which is only trusted.
func (b *Bundle) fingerprints(name Authority) (all []string) {
	for _, k := range b.keySets() {
		all = append(all, k.authority(name).fingerprint())
	}
	return all
}

// UpdateLock has the cluster's lock name these secrets, in memory.
func (b *Bundle) UpdateLock(c *cluster.Cluster) {
	lock := c.Lock
	names := neededAuthorities(c)
	for name := range lock.Authorities {
		names = append(names, Authority(name))
	}
	lock.AlsoTrusted = map[string]string{}
	for _, name := range names {
		fingerprints := b.fingerprints(name)
		lock.Authorities[string(name)] = fingerprints[0]
		if b.other != nil {
			lock.AlsoTrusted[string(name)] = fingerprints[1]
		}
	}
	state := b.State()
	state.Unsettled = b.revision > 0 && c.RunsKubeadm() &&
		(lock.Secrets.Unsettled || b.revision != lock.Secrets.Revision)
	lock.Secrets = state
}

// State says how far the secrets have moved on since they were made.
func (b *Bundle) State() cluster.SecretsState {
	if b.revision == 0 && b.rotations == 0 && b.other == nil {
		return cluster.SecretsState{}
	}
	return cluster.SecretsState{Revision: b.revision, Epoch: b.epoch(), RotationStep: int(b.Step())}
}
