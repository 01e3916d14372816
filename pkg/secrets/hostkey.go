package secrets

import (
	"crypto/ed25519"
	"strconv"
)

// HostKey returns the SSH host key of a named node. It is nil for a cluster that has no secrets.
func (b *Bundle) HostKey(node string, generation int) ed25519.PrivateKey {
	if b.seed == nil {
		return nil
	}
	return ed25519.NewKeyFromSeed(b.derive("host-key/"+node+"/"+strconv.Itoa(generation), ed25519.SeedSize))
}

// KnownHostKeys returns the keys by which a node is known. During a rotation it has either of two.
func (b *Bundle) KnownHostKeys(node string, generation int) []ed25519.PublicKey {
	if b.seed == nil {
		return nil
	}
	keys := []ed25519.PublicKey{b.HostKey(node, generation).Public().(ed25519.PublicKey)}
	if other := b.AlsoTrusted(); other != nil {
		keys = append(keys, other.KnownHostKeys(node, generation)...)
	}
	return keys
}
