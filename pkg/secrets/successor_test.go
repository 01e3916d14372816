package secrets

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"math/big"
	"strings"
	"testing"
	"time"
)

// ownAuthority is one that a user has made.
func ownAuthority(subject, keyID string, ends time.Time) Pair {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: subject},
		SubjectKeyId:          []byte(keyID),
		NotBefore:             ends.AddDate(-20, 0, 0),
		NotAfter:              ends,
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return Pair{Cert: encodePEM("CERTIFICATE", der), Key: encodeKey(key)}
}

func TestAnAuthorityOfTheUsersIsNeverSilentlyReplaced(t *testing.T) {
	c, now := newCluster(t, kubernetesFile), time.Now()
	later := now.AddDate(5, 0, 0)
	own, next := ownAuthority("corp", "1", later), ownAuthority("corp", "2", later)
	b := Generate(c, now)
	b.authorities[Kubernetes] = must(parseAuthority(own))
	file := func(pair Pair) map[Authority]Successor {
		return map[Authority]Successor{Kubernetes: {PEM: pair.Key + pair.Cert}}
	}

	for want, successors := range map[string]map[Authority]Successor{
		"is your own, so say what follows it": nil,
		"etcd authority cannot be kept":       {Kubernetes: {}, Etcd: {Keep: true}},
		`has no authority "kubernets"`:        {"kubernets": {}},
		"has that key already":                file(own),
		"not a PEM certificate and its":       file(Pair{Cert: next.Cert, Key: own.Key}),
		"valid only from":                     file(ownAuthority("other", "3", now.AddDate(0, 0, -1))),
		"give the next one another subject":   file(ownAuthority("corp", "1", later)),
	} {
		if _, err := b.Rotate(c, now, successors); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}

	following := func(successors map[Authority]Successor) *Bundle {
		return reread(t, must(b.Rotate(c, now, successors))).AlsoTrusted()
	}
	if following(file(next)).Authority(Kubernetes) != next {
		t.Error("the next authority is not the given one, with its key apart from its chain")
	}
	if following(map[Authority]Successor{Kubernetes: {Keep: true}}).Authority(Kubernetes) != own {
		t.Error("the authority was not kept")
	}
	if following(map[Authority]Successor{Kubernetes: {}}).isUsers(Kubernetes) {
		t.Error("the new authority is not one of parbake's")
	}
	if _, err := must(b.Rotate(c, now, file(next))).Rotate(c, now, file(next)); err == nil {
		t.Error("step 2 took a choice that it cannot act on")
	}
}

func TestRenewalLeavesAnAuthorityOfTheUsersAlone(t *testing.T) {
	c, now := newCluster(t, kubernetesFile), time.Now()
	own := ownAuthority("corp", "1", now.AddDate(0, 2, 0))
	old := Generate(c, now.AddDate(-9, -9, 0))
	old.authorities[Kubernetes] = must(parseAuthority(own))
	if !old.NeedsRenewal(now) || old.NeedsRenewal(now.AddDate(0, -4, 0)) {
		t.Error("renewal is due in the last six months, and no sooner")
	}

	renewed := reread(t, old.Renew(now))
	if renewed.Authority(Kubernetes) != own || renewed.NeedsRenewal(now) {
		t.Error("the user's authority has changed, or would have every apply renew again")
	}
	problems := renewed.CheckExpiry(c, "file", now)
	if len(problems) != 1 || !strings.Contains(problems.String(), "warning: authorities.kubernetes: your own") {
		t.Errorf("got %s", problems)
	}
	if !renewed.CheckExpiry(c, "file", now.AddDate(0, 3, 0)).HasErrors() {
		t.Error("an authority that has ended is accepted")
	}
}
