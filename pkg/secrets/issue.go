package secrets

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"io"
	"math/big"
	"net/netip"
	"strconv"
	"sync"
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

// label decides the key.
func (r Request) label() string {
	return fmt.Sprintf("%s/%s/%s/%d", r.Authority, r.Organization, r.CommonName, r.Generation)
}

func (r Request) isServer() bool { return len(r.Names)+len(r.Addresses) > 0 }

type authority struct {
	Pair
	cert *x509.Certificate
	key  crypto.Signer

	makeForm sync.Once
	form     *clientForm
}

func (a *authority) fingerprint() string {
	sum := sha256.Sum256(a.cert.RawSubjectPublicKeyInfo)
	return "sha256:" + hex.EncodeToString(sum[:])
}

func (a *authority) create(template *x509.Certificate, key crypto.PublicKey) []byte {
	return must(x509.CreateCertificate(nil, template, a.cert, key, deterministic{a.key}))
}

// createClient is create for a client's certificate, of which a fleet needs thousands.
func (a *authority) createClient(template *x509.Certificate, key crypto.PublicKey) []byte {
	a.makeForm.Do(func() { a.form = newClientForm(a.create(template, key), a.key) })
	subject := must(asn1.Marshal(template.Subject.ToRDNSequence()))
	return a.form.sign(template.SerialNumber, subject, must(x509.MarshalPKIXPublicKey(key)))
}

// Issue derives a key and signs a certificate for it.
func (b *Bundle) Issue(r Request) Pair {
	issuer := b.authorities[r.Authority]
	create := issuer.createClient
	if r.isServer() {
		create = issuer.create
	}
	key := b.deriveKey(r.label())
	return Pair{Cert: encodePEM("CERTIFICATE", create(b.leaf(r), key.Public())), Key: encodeKey(key)}
}

func (b *Bundle) leaf(r Request) *x509.Certificate {
	template := b.template(fmt.Sprint(r.label(), r.Names, r.Addresses), r.CommonName)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	if r.Organization != "" {
		template.Subject.Organization = []string{r.Organization}
	}
	if r.isServer() {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		template.DNSNames = r.Names
		for _, addr := range r.Addresses {
			template.IPAddresses = append(template.IPAddresses, addr.AsSlice())
		}
	}
	return template
}

func (name Authority) label() string { return "authority/" + string(name) }

// authority returns the one in the file, or else derives it.
func (k *keySet) authority(name Authority) *authority {
	if a := k.authorities[name]; a != nil {
		return a
	}
	return k.deriveAuthority(name)
}

// isUsers reports whether the user has supplied an authority, whose certificate parbake then cannot make.
func (k *keySet) isUsers(name Authority) bool {
	a := k.authorities[name]
	return a != nil && !k.deriveKey(name.label()).PublicKey.Equal(a.cert.PublicKey)
}

func (k *keySet) deriveAuthority(name Authority) *authority {
	subject := string(name) + "-ca"
	if k.rotations > 0 {
		// Two authorities stand side by side during a rotation, and TLS names each by its subject alone.
		subject += "-" + strconv.Itoa(k.epoch())
	}
	key := k.deriveKey(name.label())
	template := k.template(name.label(), subject)
	template.IsCA = true
	template.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign
	// Set here because the library's own choice has changed between Go releases.
	keyID := sha256.Sum256(must(key.PublicKey.Bytes()))
	template.SubjectKeyId = keyID[:20]
	der := must(x509.CreateCertificate(nil, template, template, key.Public(), deterministic{key}))
	return &authority{
		Pair: Pair{Cert: encodePEM("CERTIFICATE", der), Key: encodeKey(key)},
		cert: must(x509.ParseCertificate(der)),
		key:  key,
	}
}

// template is backdated a day, for machines whose clock is wrong until they reach a time server.
func (k *keySet) template(identity, commonName string) *x509.Certificate {
	serial := k.derive("serial/"+k.issued.Format(time.DateOnly)+"/"+identity, 16)
	return &x509.Certificate{
		SerialNumber:          new(big.Int).SetBytes(serial),
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             k.issued.AddDate(0, 0, -1),
		NotAfter:              k.notAfter(),
		BasicConstraintsValid: true,
	}
}

func (k *keySet) notAfter() time.Time { return k.issued.AddDate(10, 0, 0) }

// deterministic signs with no randomness, which for ECDSA means RFC 6979.
type deterministic struct{ crypto.Signer }

func (d deterministic) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	return d.Signer.Sign(nil, digest, options)
}
