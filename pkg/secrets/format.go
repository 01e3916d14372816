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

// stored is the secrets file as it is written.
type stored struct {
	Version           int                `yaml:"version"`
	Issued            string             `yaml:"issued"`
	Seed              string             `yaml:"seed"`
	Authorities       map[Authority]Pair `yaml:"authorities"`
	ServiceAccountKey string             `yaml:"serviceAccountKey,omitempty" lines:"many"`
	EncryptionKeys    []EncryptionKey    `yaml:"encryptionKeys,omitempty"`
}

func (b *Bundle) marshal() []byte {
	file := stored{
		Version:           formatVersion,
		Issued:            b.issued.Format(time.DateOnly),
		Seed:              base64Text(b.seed),
		Authorities:       map[Authority]Pair{},
		ServiceAccountKey: b.serviceAccountKey.Key,
		EncryptionKeys:    b.encryptionKeys,
	}
	for name, a := range b.authorities {
		file.Authorities[name] = a.Pair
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

	b := &Bundle{authorities: map[Authority]*authority{}, encryptionKeys: file.EncryptionKeys}
	var err error
	// SOPS and other YAML tools may write the date back as a timestamp.
	date := file.Issued[:min(len(file.Issued), len(time.DateOnly))]
	b.issued, err = time.Parse(time.DateOnly, date)
	if err != nil {
		damaged("issued", "this is not a date like 2026-12-25")
	}
	b.seed, err = base64.StdEncoding.DecodeString(file.Seed)
	if err != nil || len(b.seed) != seedSize {
		damaged("seed", "this is not 32 bytes in base64")
	}
	for name, pair := range file.Authorities {
		key := "authorities." + string(name)
		if !slices.Contains([]Authority{Etcd, FlannelEtcd, Kubernetes, FrontProxy}, name) {
			damaged(key, "parbake has no authority of this name")
			continue
		}
		b.authorities[name], err = parseAuthority(Pair{Cert: pair.Cert + "\n", Key: pair.Key + "\n"})
		if err != nil {
			damaged(key, err.Error())
		}
	}
	if file.ServiceAccountKey != "" {
		key, err := ssh.ParseRawPrivateKey([]byte(file.ServiceAccountKey))
		if signer, ok := key.(crypto.Signer); ok && err == nil {
			b.serviceAccountKey = Pair{Cert: encodePublicKey(signer.Public()), Key: file.ServiceAccountKey + "\n"}
		} else {
			damaged("serviceAccountKey", "this is not a PEM private key")
		}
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
