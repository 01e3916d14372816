package secrets

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

const formatVersion = 1

// stored is the secrets file as it is written. One that has never changed has none of the last four fields.
type stored struct {
	Version        int `yaml:"version"`
	storedKeys     `yaml:",inline"`
	EncryptionKeys []EncryptionKey `yaml:"encryptionKeys,omitempty"`
	Revision       int             `yaml:"revision,omitempty"`
	Epoch          int             `yaml:"epoch,omitempty"`
	Next           *storedKeys     `yaml:"next,omitempty"`
	Previous       *storedKeys     `yaml:"previous,omitempty"`
}

type storedKeys struct {
	Issued            string             `yaml:"issued"`
	Seed              string             `yaml:"seed"`
	Authorities       map[Authority]Pair `yaml:"authorities"`
	ServiceAccountKey string             `yaml:"serviceAccountKey,omitempty" lines:"many"`
}

func (k *keySet) stored() *storedKeys {
	keys := &storedKeys{
		Issued:            k.issued.Format(time.DateOnly),
		Seed:              base64Text(k.seed),
		Authorities:       map[Authority]Pair{},
		ServiceAccountKey: k.serviceAccountKey.Key,
	}
	for name, a := range k.authorities {
		keys.Authorities[name] = a.Pair
	}
	return keys
}

// Marshal returns the text of the secrets file.
func (b *Bundle) Marshal() []byte {
	file := stored{
		Version:        formatVersion,
		storedKeys:     *b.stored(),
		EncryptionKeys: b.encryptionKeys,
		Revision:       b.revision,
	}
	if b.rotations > 0 {
		file.Epoch = b.epoch()
	}
	switch b.Step() {
	case TrustsNext:
		file.Next = b.other.stored()
	case IssuesFromNext:
		file.Previous = b.other.stored()
	case AtRest:
	}
	out := bytes.NewBufferString("# Written by parbake. " +
		"Whoever has this file controls the cluster: back it up, and keep it out of git.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(file); err != nil {
		panic(err) // strings always encode
	}
	return out.Bytes()
}

func base64Text(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// parse reads a secrets file. No message quotes a value.
func parse(name string, data []byte) (*Bundle, diag.List) {
	doc, problems := yamldoc.Parse(name, data)
	if problems.HasErrors() {
		return nil, problems
	}
	if sops := doc.Field("sops"); sops != nil {
		problems.Errorf(sops.KeyPos(), "",
			"this file is encrypted; pipe it in with: sops -d %s | parbake ... --secrets -", name)
		return nil, problems
	}
	if wrongVersion := yamldoc.CheckVersion(doc, "secrets file", formatVersion); wrongVersion != nil {
		return nil, wrongVersion
	}
	var file stored
	problems = yamldoc.Decode(doc, &file)
	if problems.HasErrors() {
		return nil, problems
	}
	damaged := func(key, what string) {
		problems.Errorf(doc.Nearest(key).Pos(), key, "%s; restore the file from a backup", what)
	}

	rotations := max(file.Epoch-1, 0)
	b := &Bundle{
		keySet:         *file.parse(rotations, "", damaged),
		encryptionKeys: file.EncryptionKeys,
		revision:       file.Revision,
		text:           data,
	}
	switch {
	case file.Epoch < 0 || file.Revision < 0:
		damaged("epoch", "the epoch and the revision cannot be negative")
	case file.Previous != nil && (file.Next != nil || rotations == 0):
		damaged("previous", "only a file in step 2 of a rotation has previous keys")
	case file.Previous != nil:
		b.other = file.Previous.parse(rotations-1, "previous.", damaged)
	case file.Next != nil:
		b.other = file.Next.parse(rotations+1, "next.", damaged)
	}
	for _, key := range file.EncryptionKeys {
		secret, err := base64.StdEncoding.DecodeString(key.Secret)
		if err != nil || len(secret) != 32 || key.Name == "" {
			damaged("encryptionKeys", "each key needs a name and a secret of 32 bytes in base64")
		}
	}
	if problems.HasErrors() {
		return nil, problems
	}
	return b, nil
}

// parse reports each fault under its key, which begins with prefix.
func (s *storedKeys) parse(rotations int, prefix string, damaged func(key, what string)) *keySet {
	k := &keySet{rotations: rotations, authorities: map[Authority]*authority{}}
	var err error
	// SOPS and other YAML tools may write the date back as a timestamp.
	date := s.Issued[:min(len(s.Issued), len(time.DateOnly))]
	k.issued, err = time.Parse(time.DateOnly, date)
	if err != nil {
		damaged(prefix+"issued", "this is not a date like 2026-12-25")
	}
	k.seed, err = base64.StdEncoding.DecodeString(s.Seed)
	if err != nil || len(k.seed) != seedSize {
		damaged(prefix+"seed", "this is not 32 bytes in base64")
	}
	for name, pair := range s.Authorities {
		key := prefix + "authorities." + string(name)
		if !slices.Contains(allAuthorities, name) {
			damaged(key, "parbake has no authority of this name")
			continue
		}
		k.authorities[name], err = parseAuthority(Pair{Cert: pair.Cert + "\n", Key: pair.Key + "\n"})
		if err != nil {
			damaged(key, err.Error())
		}
	}
	if s.ServiceAccountKey != "" {
		key, err := ssh.ParseRawPrivateKey([]byte(s.ServiceAccountKey))
		if signer, ok := key.(crypto.Signer); ok && err == nil {
			k.serviceAccountKey = Pair{Cert: encodePublicKey(signer.Public()), Key: s.ServiceAccountKey + "\n"}
		} else {
			damaged(prefix+"serviceAccountKey", "this is not a PEM private key")
		}
	}
	return k
}

func parseAuthority(pair Pair) (*authority, error) {
	parsed, err := tls.X509KeyPair([]byte(pair.Cert), []byte(pair.Key))
	if err != nil {
		return nil, errors.New("cert and key are not a PEM certificate and its private key")
	}
	cert := must(x509.ParseCertificate(parsed.Certificate[0]))
	if !cert.IsCA {
		return nil, errors.New("the first certificate is not that of an authority")
	}
	return &authority{Pair: pair, cert: cert, key: parsed.PrivateKey.(crypto.Signer)}, nil
}
