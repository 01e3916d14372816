package lab

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// A Credential is a certificate with its key, from an authority that parbake does not know.
type Credential struct {
	CertPEM, KeyPEM []byte
	TLS             *tls.Certificate
}

// NewAuthority returns a self-signed certificate authority.
func NewAuthority(tb testing.TB) Credential {
	tb.Helper()
	return Credential{}.sign(tb, &x509.Certificate{
		Subject: pkix.Name{CommonName: "lab authority"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// IssueAuthority returns an intermediate authority. Its CertPEM does not hold the chain.
func (c Credential) IssueAuthority(tb testing.TB, name string) Credential {
	tb.Helper()
	return c.sign(tb, &x509.Certificate{
		Subject: pkix.Name{CommonName: name},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// Issue returns a credential for a client, or for a server at Services, Remote, outside.example or the further hosts.
func (c Credential) Issue(tb testing.TB, name string, hosts ...string) Credential {
	tb.Helper()
	return c.sign(tb, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    append([]string{"outside.example"}, hosts...),
		IPAddresses: []net.IP{net.ParseIP(Services), net.ParseIP(Remote)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

func (c Credential) sign(tb testing.TB, template *x509.Certificate) Credential {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -2), time.Now().AddDate(11, 0, 0)
	issuer := cmp.Or(c.TLS, &tls.Certificate{Leaf: template, PrivateKey: key})
	certDER, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	check(err)
	return Credential{certPEM, keyPEM, &pair}
}
