package secrets

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"fmt"
	"io"
	"math/big"
	"net/netip"
	"time"
)

// Request describes a certificate. Its authority, name, organization and generation decide the key.
type Request struct {
	Authority    Authority
	CommonName   string
	Organization string
	Generation   int
	// Names and Addresses make it a server's certificate as well as a client's.
	Names     []string
	Addresses []netip.Addr
}

type authority struct {
	Pair
	cert *x509.Certificate
	key  crypto.Signer
}

func (a *authority) fingerprint() string {
	sum := sha256.Sum256(a.cert.RawSubjectPublicKeyInfo)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Issue derives a key and signs a certificate for it.
func (b *Bundle) Issue(r Request) Pair {
	issuer := b.authorities[r.Authority]
	label := fmt.Sprintf("%s/%s/%s/%d", r.Authority, r.Organization, r.CommonName, r.Generation)
	key := b.deriveKey(label)

	template := b.template(fmt.Sprint(label, r.Names, r.Addresses), r.CommonName)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	if r.Organization != "" {
		template.Subject.Organization = []string{r.Organization}
	}
	if len(r.Names)+len(r.Addresses) > 0 {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		template.DNSNames = r.Names
		for _, addr := range r.Addresses {
			template.IPAddresses = append(template.IPAddresses, addr.AsSlice())
		}
	}
	der := must(x509.CreateCertificate(nil, template, issuer.cert, key.Public(), deterministic{issuer.key}))
	return Pair{encodePEM("CERTIFICATE", der), encodeKey(key)}
}

func (b *Bundle) deriveAuthority(name Authority) *authority {
	label := "authority/" + string(name)
	key := b.deriveKey(label)
	template := b.template(label, string(name)+"-ca")
	template.IsCA = true
	template.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign
	// Set here because the library's own choice has changed between Go releases.
	keyID := sha256.Sum256(must(key.PublicKey.Bytes()))
	template.SubjectKeyId = keyID[:20]
	der := must(x509.CreateCertificate(nil, template, template, key.Public(), deterministic{key}))
	return &authority{Pair{encodePEM("CERTIFICATE", der), encodeKey(key)}, must(x509.ParseCertificate(der)), key}
}

// template is backdated a day, for machines whose clock is wrong until they reach a time server.
func (b *Bundle) template(identity, commonName string) *x509.Certificate {
	return &x509.Certificate{
		SerialNumber:          new(big.Int).SetBytes(b.derive("serial/"+b.issued.Format(time.DateOnly)+"/"+identity, 16)),
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             b.issued.AddDate(0, 0, -1),
		NotAfter:              b.notAfter(),
		BasicConstraintsValid: true,
	}
}

func (b *Bundle) notAfter() time.Time { return b.issued.AddDate(10, 0, 0) }

// deterministic signs with no randomness, which for ECDSA means RFC 6979.
type deterministic struct{ crypto.Signer }

func (d deterministic) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	return d.Signer.Sign(nil, digest, options)
}
