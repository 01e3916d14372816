package plan

import (
	"fmt"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/secrets"
)

// Keys is the source of a node's keys: a secrets.Bundle, or Placeholders.
type Keys interface {
	Authority(secrets.Authority) secrets.Pair
	Issue(secrets.Request) secrets.Pair
	ServiceAccountKey() secrets.Pair
	EncryptionKeys() []secrets.EncryptionKey
	BootstrapToken(pool string, generation int) (id, secret string)
}

// Issue returns a certificate and key for the node to hold, in its own generation.
func (p *Plan) Issue(r secrets.Request) secrets.Pair {
	p.HoldsKey = true
	r.Generation = p.Node.KeyGeneration
	return p.Keys.Issue(r)
}

// Trust returns the certificate by which the node trusts an authority, and notes its key in the node's record.
func (p *Plan) Trust(name secrets.Authority) string {
	anchor := anchorOf(p, p.Keys.Authority(name).Cert)
	if anchor.fingerprint != "" {
		p.Facts[record.Authority(string(name))] = anchor.fingerprint
	}
	return anchor.cert
}

type anchor struct{ cert, fingerprint string }

var anchorOf = Shared(func(_ *cluster.Cluster, chain string) anchor {
	cert := secrets.Pair{Cert: chain}.FirstCert()
	return anchor{cert: cert, fingerprint: record.Fingerprint(cert)}
})

// Placeholders describes each key where it would stand. Two configs made with it
// differ wherever they would differ with one set of real secrets.
type Placeholders struct{}

// Authority describes an authority.
func (Placeholders) Authority(name secrets.Authority) secrets.Pair {
	return placeholderPair("the " + string(name) + " authority")
}

// Issue describes a certificate.
func (Placeholders) Issue(r secrets.Request) secrets.Pair {
	subject := strings.TrimPrefix(r.Organization+"/"+r.CommonName, "/")
	pair := placeholderPair(fmt.Sprintf("%s from the %s authority, generation %d", subject, r.Authority, r.Generation))
	if served := strings.TrimSpace(strings.Join(r.Names, " ") + " " + Join(r.Addresses, " ")); served != "" {
		pair.Cert += "<valid for " + served + ">\n"
	}
	return pair
}

// ServiceAccountKey describes the key that signs service account tokens.
func (Placeholders) ServiceAccountKey() secrets.Pair {
	return secrets.Pair{Cert: "<public key of service accounts>\n", Key: "<key of service accounts>\n"}
}

// EncryptionKeys describes the keys of Kubernetes secrets.
func (Placeholders) EncryptionKeys() []secrets.EncryptionKey {
	return []secrets.EncryptionKey{{Name: "key1", Secret: "<encryption key>"}}
}

// BootstrapToken describes a pool's token.
func (Placeholders) BootstrapToken(pool string, generation int) (id, secret string) {
	return pool, fmt.Sprintf("<token, generation %d>", generation)
}

func placeholderPair(of string) secrets.Pair {
	return secrets.Pair{Cert: "<certificate of " + of + ">\n", Key: "<key of " + of + ">\n"}
}
