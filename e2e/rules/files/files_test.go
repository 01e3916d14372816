package files_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

func TestRulesOfFiles(t *testing.T) {
	mistake.Each(t, "files", map[string]mistake.Judge{"ignition": ignition, "boot": mistake.Boot})
}

// ignition fails if Ignition stops, or if the probe fails in the root that it leaves. The probe may call login USER.
func ignition(t *testing.T, f mistake.Form) error {
	if out, err := f.Provision(t, f.Case.Probe, "PRIVATE_KEY="+privateKey(t)); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// privateKey belongs to the public key that the cases have. Its seed is all zeros.
func privateKey(t *testing.T) string {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
