package secrets

import (
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"math/big"

	"golang.org/x/crypto/cryptobyte"
	tag "golang.org/x/crypto/cryptobyte/asn1"
)

// clientForm is what all client certificates of one CA have in common, as crypto/x509 encodes it.
//
// Each worker has such a certificate, and x509.CreateCertificate would be a third of a large build: it encodes
// every field by reflection, and verifies each signature. Filling in the form gives the same bytes.
type clientForm struct {
	// These are fields of TBSCertificate in RFC 5280, section 4.1.
	version, algorithm, issuer, validity, extensions []byte

	hash crypto.Hash
	key  crypto.Signer
}

// hashes are those of the algorithms that crypto/x509 chooses for a key. Ed25519 has none.
var hashes = map[x509.SignatureAlgorithm]crypto.Hash{
	x509.SHA256WithRSA:   crypto.SHA256,
	x509.ECDSAWithSHA256: crypto.SHA256,
	x509.ECDSAWithSHA384: crypto.SHA384,
	x509.ECDSAWithSHA512: crypto.SHA512,
}

// newClientForm takes the form from one client certificate that key has signed.
func newClientForm(der []byte, key crypto.Signer) *clientForm {
	sample := must(x509.ParseCertificate(der))
	var fields struct{ Version, Serial, Algorithm, Issuer, Validity, Subject, PublicKey, Extensions asn1.RawValue }
	must(asn1.Unmarshal(sample.RawTBSCertificate, &fields))
	return &clientForm{
		version:    fields.Version.FullBytes,
		algorithm:  fields.Algorithm.FullBytes,
		issuer:     fields.Issuer.FullBytes,
		validity:   fields.Validity.FullBytes,
		extensions: fields.Extensions.FullBytes,
		hash:       hashes[sample.SignatureAlgorithm],
		key:        key,
	}
}

// sign returns the certificate with that serial number, subject and public key, in DER.
func (f *clientForm) sign(serial *big.Int, subject, publicKey []byte) []byte {
	signed := sequence(func(b *cryptobyte.Builder) {
		b.AddBytes(f.version)
		b.AddASN1BigInt(serial)
		for _, field := range [][]byte{f.algorithm, f.issuer, f.validity, subject, publicKey, f.extensions} {
			b.AddBytes(field)
		}
	})
	signature := must(crypto.SignMessage(deterministic{f.key}, nil, signed, f.hash))
	return sequence(func(b *cryptobyte.Builder) {
		b.AddBytes(signed)
		b.AddBytes(f.algorithm)
		b.AddASN1BitString(signature)
	})
}

func sequence(fill cryptobyte.BuilderContinuation) []byte {
	const usualSize = 512
	b := cryptobyte.NewBuilder(make([]byte, 0, usualSize))
	b.AddASN1(tag.SEQUENCE, fill)
	return b.BytesOrPanic()
}
