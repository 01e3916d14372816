package secrets

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
)

const (
	kubernetesFile = `
version: 1
name: demo
os: fcos
nodes: [{name: a, roles: control-plane, ip: 192.0.2.11}]
`
	dockerFile = `
version: 1
name: demo
os: fcos
flannel: {mode: docker}
nodes: [{name: a, roles: etcd, ip: 192.0.2.11}]
`
)

func newCluster(t *testing.T, text string) *cluster.Cluster {
	c, problems := cluster.Parse(filepath.Join(t.TempDir(), "cluster.yaml"), []byte(text))
	if c == nil {
		t.Fatal(problems)
	}
	return c
}

// The files in fixtures/format-1 and these values never change: running clusters depend on them.
func TestFormatOneAlwaysGivesTheSameKeys(t *testing.T) {
	c, problems := cluster.Load("../../fixtures/format-1/cluster.yaml")
	if c == nil {
		t.Fatal(problems)
	}
	// parse and not Open, which would one day refuse the file as expired.
	b, problems := parse(c.SecretsPath(), must(os.ReadFile(c.SecretsPath())))
	if b == nil {
		t.Fatal(problems)
	}
	for name, fingerprint := range c.Lock.Authorities {
		stored := b.authorities[Authority(name)]
		derived := b.deriveAuthority(Authority(name))
		if stored.fingerprint() != fingerprint || derived.Pair != stored.Pair {
			t.Errorf("the %s authority is not the locked one, or is no longer derived as it was", name)
		}
	}
	if len(c.Lock.Authorities) != 3 || c.Node("w1").Kubernetes.Version.String() != "1.34.3" {
		t.Errorf("the lock was not read whole: %+v", c.Lock)
	}
	pair := b.Issue(Request{
		Authority:    Kubernetes,
		CommonName:   "system:node:w1",
		Organization: "system:nodes",
		Generation:   1,
	})
	id, secret := b.BootstrapToken("spot", 1)
	got := fmt.Sprintf("%.8x %.8x %s.%s", sha256.Sum256([]byte(pair.Key)), sha256.Sum256([]byte(pair.Cert)), id, secret)
	if want := "f27c89b5423ee8c6 40633aecb7e5cda9 ibrvpn.nmmgn5j5nadia2ny"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCertificates(t *testing.T) {
	issued := time.Date(2030, 1, 15, 0, 0, 0, 0, time.UTC)
	b := Generate(newCluster(t, kubernetesFile), issued.Add(9*time.Hour))
	request := Request{
		Authority:  Etcd,
		CommonName: "a",
		Generation: 1,
		Addresses:  []netip.Addr{netip.MustParseAddr("192.0.2.11")},
	}
	pair := b.Issue(request)
	leaf := must(tls.X509KeyPair([]byte(pair.Cert), []byte(pair.Key))).Leaf
	verify := func(authority Authority, at time.Time) error {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(b.Authority(authority).Cert))
		_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: at, DNSName: "192.0.2.11"})
		return err
	}
	for at, valid := range map[time.Time]bool{
		issued.AddDate(0, 0, -2): false,
		issued.AddDate(0, 0, -1): true,
		issued.AddDate(10, 0, 0): true,
		issued.AddDate(10, 0, 1): false,
	} {
		if err := verify(Etcd, at); (err == nil) != valid {
			t.Errorf("on %s: %v", at, err)
		}
	}
	if verify(Kubernetes, issued) == nil {
		t.Error("another authority vouches for etcd's certificate")
	}
	if b.Issue(request) != pair {
		t.Error("the same request gave other bytes")
	}
	request.Generation = 2
	if b.Issue(request).Key == pair.Key {
		t.Error("a new generation kept the key")
	}
	for at, want := range map[time.Time]string{
		issued.AddDate(9, 5, 0):  "",
		issued.AddDate(9, 7, 0):  "warning: issued: the certificates expire on 2040-01-15",
		issued.AddDate(11, 0, 0): "error",
	} {
		got := b.CheckExpiry(newCluster(t, kubernetesFile), "file", at).String()
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("on %s: got %q, want %q", at, got, want)
		}
	}
}

func TestRenewalKeepsTheKeys(t *testing.T) {
	c := newCluster(t, kubernetesFile)
	old, _ := Read(c, "old", bytes.NewReader(Generate(c, time.Now().AddDate(-5, 0, 0)).Marshal()))
	today := time.Now().Format(time.DateOnly)
	onlySeed := fmt.Sprintf("{version: 1, issued: %s, seed: %q}", today, base64Text(old.seed))
	renewed, problems := Read(c, "new", strings.NewReader(onlySeed))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	before, after := old.Authority(Kubernetes), renewed.Authority(Kubernetes)
	if before.Key != after.Key || before.Cert == after.Cert {
		t.Error("want the same key in a new certificate")
	}
}

func TestDockerModesCertificatesAreWorthlessUnderKubernetes(t *testing.T) {
	stored := Generate(newCluster(t, dockerFile), time.Now())
	if len(stored.authorities) != 1 || stored.ServiceAccountKey().Key != "" {
		t.Errorf("docker mode got more than its etcd's authority: %v", stored.authorities)
	}
	grown, problems := Read(newCluster(t, kubernetesFile), "file", bytes.NewReader(stored.Marshal()))
	if len(problems) > 0 || grown.Authority(Etcd).Key == stored.Authority(FlannelEtcd).Key {
		t.Errorf("the etcd authority was carried over: %s", problems)
	}
}

func TestRacingRunsAgreeOnOneFile(t *testing.T) {
	c := newCluster(t, kubernetesFile)
	var winners atomic.Int32
	var seen sync.Map
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if must(Create(c)) {
				winners.Add(1)
			}
			seen.Store(string(must(os.ReadFile(c.SecretsPath()))), true)
		})
	}
	runs.Wait()
	versions := 0
	for range seen.Range {
		versions++
	}
	if winners.Load() != 1 || versions != 1 {
		t.Errorf("%d runs created the file, and %d versions were read", winners.Load(), versions)
	}
}

func TestDamageIsReportedWithoutTheSecret(t *testing.T) {
	b := Generate(newCluster(t, kubernetesFile), time.Now())
	text := string(b.Marshal())
	seed := base64Text(b.seed)
	for want, damaged := range map[string]string{
		"seed: this is not 32 bytes":         strings.Replace(text, seed, seed[4:], 1),
		"are not a PEM certificate and its":  strings.Replace(text, "BEGIN PRIVATE", "BEGIN PRIVATE ", 1),
		"this secrets file is version 2":     strings.Replace(text, "version: 1", "version: 2", 1),
		"this file is encrypted; pipe it in": text + "sops: {}\n",
		"serviceAccountKey: this is not a PEM": strings.Replace(text,
			"serviceAccountKey: |", "serviceAccountKey: >", 1),
	} {
		got, problems := parse("file", []byte(damaged))
		message := problems.String()
		if got != nil || !strings.Contains(message, want) || strings.Contains(message, seed[8:20]) {
			t.Errorf("want %q, got %q", want, message)
		}
	}
	savedOnWindows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	again, problems := parse("file", []byte(savedOnWindows))
	if again == nil || !bytes.Equal(again.Marshal(), b.Marshal()) {
		t.Errorf("saved on Windows, the file reads differently: %s", problems)
	}
}
