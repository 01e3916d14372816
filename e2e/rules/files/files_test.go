package files_test

import (
	"crypto/ed25519"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestRulesOfFiles(t *testing.T) {
	mistake.Each(t, "files", map[string]mistake.Judge{"ignition": ignition, "boot": mistake.Boot})
}

//go:embed provision
var provisionScript string

// ignition fails if Ignition stops, or if the probe fails in the root that it leaves. It starts no unit and has
// no network, and so takes a fraction of a boot's time. The probe may call login USER.
func ignition(t *testing.T, f mistake.Form) error {
	node := f.Node(t)
	config := filepath.Join(t.TempDir(), "config.ign")
	if err := os.WriteFile(config, node.Ignition, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(),
		"bash", "-c", provisionScript, "provision", standin.Root(t, node.Shape), config, f.Case.Probe)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin", "HOME=/root", "PRIVATE_KEY=" + privateKey(t)}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
	}
	if out, err := cmd.CombinedOutput(); err != nil {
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
