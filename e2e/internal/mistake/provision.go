package mistake

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/parbake/parbake/e2e/internal/standin"
)

//go:embed provision
var provisionScript string

// Provision has Ignition write the form's node, and runs a script in the root that it leaves. It returns what both
// have printed. It starts no unit and has no network, and so takes a fraction of a boot's time.
func (f Form) Provision(t *testing.T, script string, env ...string) (string, error) {
	node := f.Node(t)
	config := filepath.Join(t.TempDir(), "config.ign")
	if err := os.WriteFile(config, node.Ignition, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(),
		"bash", "-c", provisionScript, "provision", standin.Root(t, node.Shape), config, script)
	cmd.Env = append([]string{"PATH=/usr/sbin:/usr/bin", "HOME=/root"}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}
