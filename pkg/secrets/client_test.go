package secrets

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestClientCertificatesAreWhatTheLibraryWouldMake(t *testing.T) {
	_, edwards, _ := ed25519.GenerateKey(rand.Reader)
	for name, key := range map[string]crypto.Signer{
		"P-256":   must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		"P-384":   must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		"P-521":   must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
		"RSA":     must(rsa.GenerateKey(rand.Reader, 2048)),
		"Ed25519": edwards,
	} {
		t.Run(name, func(t *testing.T) {
			b := bundleWithCA(key)
			// Enough for serial numbers with the top bit set and without, and for lengths of one byte and of two.
			for i := range 12 {
				r := Request{
					Authority:    Kubernetes,
					CommonName:   fmt.Sprintf("system:node:%s%d", strings.Repeat("n_", i*10), i),
					Organization: []string{"", "system:nodes"}[i%2],
				}
				got, _ := pem.Decode([]byte(b.Issue(r).Cert))
				want := b.authorities[Kubernetes].create(b.leaf(r), b.deriveKey(r.label()).Public())
				if !bytes.Equal(got.Bytes, want) {
					t.Fatalf("%s:\n got %x\nwant %x", r.CommonName, got.Bytes, want)
				}
			}
		})
	}
}

func bundleWithCA(key crypto.Signer) *Bundle {
	issued := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	b := &Bundle{keySet: keySet{issued: issued, seed: make([]byte, seedSize)}}
	template := b.template("ca", "ca")
	template.IsCA = true
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	b.authorities = map[Authority]*authority{Kubernetes: {cert: must(x509.ParseCertificate(der)), key: key}}
	return b
}
