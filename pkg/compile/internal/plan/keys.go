package plan

import (
	"fmt"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/secrets"
)

// Keys is the source of a node's keys: a secrets.Bundle, or Placeholders.
type Keys interface {
	Epoch() int
	Authority(secrets.Authority) secrets.Pair
	Issue(secrets.Request) secrets.Pair
	ServiceAccountKey() secrets.Pair
	EncryptionKeys() []secrets.EncryptionKey
	BootstrapToken(pool string, generation int) (id, secret string)
	HostKeyFiles(node string, generation int) secrets.Pair
}

// Issue returns a certificate and key for the node to hold, in its own generation.
func (p *Plan) Issue(r secrets.Request) secrets.Pair {
	p.HoldsKey = true
	r.Generation = p.Node.KeyGeneration
	return p.Keys.Issue(r)
}

// Placeholders describes each key where it would stand. Two configs made with it
// differ wherever they would differ with one set of real secrets.
type Placeholders struct {
	// State is that in the lock, which tells how far the real secrets have been rotated.
	State cluster.SecretsState
}

// Epoch numbers the seed that issues.
func (p Placeholders) Epoch() int { return p.State.Epochs()[0] }

// inEpoch adds the epoch to a description, unless it is the first.
func (p Placeholders) inEpoch(what string) string {
	if p.Epoch() == 1 {
		return what
	}
	return fmt.Sprintf("%s, epoch %d", what, p.Epoch())
}

// Authority describes an authority.
func (p Placeholders) Authority(name secrets.Authority) secrets.Pair {
	return p.pair("the " + string(name) + " authority")
}

// Issue describes a certificate.
func (p Placeholders) Issue(r secrets.Request) secrets.Pair {
	subject := strings.TrimPrefix(r.Organization+"/"+r.CommonName, "/")
	pair := p.pair(fmt.Sprintf("%s from the %s authority, generation %d", subject, r.Authority, r.Generation))
	if served := strings.TrimSpace(strings.Join(r.Names, " ") + " " + Join(r.Addresses, " ")); served != "" {
		pair.Cert += "<valid for " + served + ">\n"
	}
	return pair
}

// ServiceAccountKey describes the key that signs service account tokens.
func (p Placeholders) ServiceAccountKey() secrets.Pair {
	return p.keyPair("service accounts")
}

// EncryptionKeys describes the keys of Kubernetes secrets.
func (Placeholders) EncryptionKeys() []secrets.EncryptionKey {
	return []secrets.EncryptionKey{{Name: "key1", Secret: "<encryption key>"}}
}

// BootstrapToken describes a pool's token.
func (p Placeholders) BootstrapToken(pool string, generation int) (id, secret string) {
	if p.Epoch() > 1 {
		pool = fmt.Sprintf("%s-epoch-%d", pool, p.Epoch())
	}
	return pool, fmt.Sprintf("<token, generation %d>", generation)
}

// HostKeyFiles describes a node's SSH host key.
func (p Placeholders) HostKeyFiles(node string, generation int) secrets.Pair {
	return p.keyPair(fmt.Sprintf("the host %s, generation %d", node, generation))
}

func (p Placeholders) keyPair(of string) secrets.Pair {
	of = p.inEpoch(of)
	return secrets.Pair{Cert: "<public key of " + of + ">\n", Key: "<key of " + of + ">\n"}
}

func (p Placeholders) pair(of string) secrets.Pair {
	of = p.inEpoch(of)
	return secrets.Pair{Cert: "<certificate of " + of + ">\n", Key: "<key of " + of + ">\n"}
}
