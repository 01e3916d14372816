// Package secrets keeps a cluster's certificate authorities, and derives every
// other key from one seed, so that the same inputs always give the same bytes.
package secrets

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"strconv"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
)

// Authority names one of a cluster's certificate authorities.
type Authority string

// The authorities. Docker mode's etcd has its own, since every node there holds a
// client certificate: those must be worthless if the cluster later runs Kubernetes.
const (
	Etcd        Authority = "etcd"
	FlannelEtcd Authority = "flannel-etcd"
	Kubernetes  Authority = "kubernetes"
	FrontProxy  Authority = "front-proxy"
)

var allAuthorities = []Authority{Etcd, FlannelEtcd, Kubernetes, FrontProxy}

// Pair is a certificate chain and its private key, in PEM.
type Pair struct {
	Cert string `yaml:"cert" lines:"many"`
	Key  string `yaml:"key" lines:"many"`
}

// FirstCert returns the first certificate of the chain. Of an authority, that is the one to trust clients by:
// trusting its root too would let in whoever has a certificate from another authority under that root.
func (p Pair) FirstCert() string {
	for block, rest := pem.Decode([]byte(p.Cert)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			return encodePEM(block.Type, block.Bytes)
		}
	}
	return p.Cert
}

// EncryptionKey encrypts Kubernetes secrets in etcd.
type EncryptionKey struct {
	Name string `yaml:"name"`
	// Secret is 32 bytes, in base64.
	Secret string `yaml:"secret"`
}

// Bundle is the contents of a secrets file. It is safe for concurrent use.
type Bundle struct {
	keySet
	// other is what nodes also trust during a rotation: the next keys, and then the previous ones.
	other *keySet
	// encryptionKeys outlast every rotation, since etcd and its backups hold what they have encrypted.
	encryptionKeys []EncryptionKey
	// revision counts the changes that parbake has made to the file, so that the lock can tell an older copy.
	revision int
	// text is the file as it was read.
	text []byte
}

// A keySet is one seed, and the keys that go with it.
type keySet struct {
	// rotations counts the seeds before this one.
	rotations         int
	issued            time.Time
	seed              []byte
	authorities       map[Authority]*authority
	serviceAccountKey Pair
}

const seedSize = 32

// Needed reports whether a cluster has any key of parbake's making.
func Needed(c *cluster.Cluster) bool { return len(neededAuthorities(c)) > 0 }

// EtcdAuthority is the authority behind the etcd that runs on a cluster's own nodes.
func EtcdAuthority(c *cluster.Cluster) Authority {
	if c.Flannel.Mode == cluster.FlannelDocker {
		return FlannelEtcd
	}
	return Etcd
}

func neededAuthorities(c *cluster.Cluster) []Authority {
	var needed []Authority
	if len(c.EtcdMembers()) > 0 {
		needed = append(needed, EtcdAuthority(c))
	}
	if c.RunsKubeadm() {
		needed = append(needed, Kubernetes, FrontProxy)
	}
	return needed
}

// Generate makes new secrets for a cluster, in memory.
func Generate(c *cluster.Cluster, issued time.Time) *Bundle {
	b := &Bundle{keySet: *newKeySet(0, issued)}
	b.complete(c)
	return b
}

func newKeySet(rotations int, issued time.Time) *keySet {
	k := &keySet{
		rotations:   rotations,
		issued:      dayOf(issued),
		seed:        make([]byte, seedSize),
		authorities: map[Authority]*authority{},
	}
	rand.Read(k.seed)
	return k
}

func dayOf(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }

// complete derives whatever the cluster needs and the file lacks. So a file that is
// never rewritten still serves a cluster that grows, say, from Docker to Kubernetes.
func (b *Bundle) complete(c *cluster.Cluster) {
	for _, k := range b.keySets() {
		k.deriveMissing(c)
	}
	if c.RunsKubeadm() {
		b.needEncryptionKey()
	}
}

func (k *keySet) deriveMissing(c *cluster.Cluster) {
	for _, name := range neededAuthorities(c) {
		k.authorities[name] = k.authority(name)
	}
	if c.RunsKubeadm() && k.serviceAccountKey.Key == "" {
		key := k.deriveKey("service-account")
		k.serviceAccountKey = Pair{Cert: encodePublicKey(key.Public()), Key: encodeKey(key)}
	}
}

func (b *Bundle) needEncryptionKey() {
	if len(b.encryptionKeys) == 0 {
		b.encryptionKeys = []EncryptionKey{{Name: "key1", Secret: base64Text(b.derive("encryption/key1", 32))}}
	}
}

// keySets returns the keys that issue, and then those that are only trusted.
func (b *Bundle) keySets() []*keySet {
	if b.other == nil {
		return []*keySet{&b.keySet}
	}
	return []*keySet{&b.keySet, b.other}
}

// Authority returns an authority's chain and key.
func (b *Bundle) Authority(name Authority) Pair { return b.authorities[name].Pair }

// ServiceAccountKey returns the key that signs service account tokens, with its public half as Cert.
func (b *Bundle) ServiceAccountKey() Pair { return b.serviceAccountKey }

// EncryptionKeys returns the keys of Kubernetes secrets at rest. The first encrypts; all decrypt.
func (b *Bundle) EncryptionKeys() []EncryptionKey { return b.encryptionKeys }

// BootstrapToken returns the token with which a pool's machines ask for their certificates.
func (b *Bundle) BootstrapToken(pool string, generation int) (id, secret string) {
	const alphabet = "abcdefghijklmnopqrstuvwxyz234567"
	token := b.derive("token/"+pool+"/"+strconv.Itoa(generation), 6+16)
	for i, random := range token {
		token[i] = alphabet[int(random)%len(alphabet)]
	}
	return string(token[:6]), string(token[6:])
}

// BuildKey returns the SSH key of the temporary user in a Packer build. It is nil for a cluster that has no secrets.
func (b *Bundle) BuildKey() *ecdsa.PrivateKey {
	if b.seed == nil {
		return nil
	}
	return b.deriveKey("packer-build")
}

// derive is the root of every key. Its labels are a stored format: changing one changes running clusters' keys.
func (k *keySet) derive(label string, size int) []byte {
	return must(hkdf.Key(sha256.New, k.seed, []byte("parbake v1"), label, size))
}

func (k *keySet) deriveKey(label string) *ecdsa.PrivateKey {
	// About one number in four billion is too large to be a P-256 key.
	for attempt := 0; ; attempt++ {
		raw := k.derive("key/"+label+"/"+strconv.Itoa(attempt), 32)
		if key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), raw); err == nil {
			return key
		}
	}
}

func encodeKey(key *ecdsa.PrivateKey) string {
	return encodePEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}

func encodePublicKey(key any) string {
	return encodePEM("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(key)))
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// must is for calls that can fail only on input that Open has already refused.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
