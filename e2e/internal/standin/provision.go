package standin

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

//go:embed provision
var provisionScript string

// Provision returns a command that has Ignition write a config into a copy of the shape's root, and then runs a script
// in that root. It starts no unit and has no network, and so takes a fraction of a boot's time.
func Provision(tb testing.TB, shape Shape, ignition []byte, script string) *exec.Cmd {
	tb.Helper()
	config := filepath.Join(tb.TempDir(), "config.ign")
	if err := os.WriteFile(config, ignition, 0o600); err != nil {
		tb.Fatal(err)
	}
	cmd := exec.CommandContext(tb.Context(),
		"bash", "-c", provisionScript, "provision", Root(tb, shape), config, serveVersion(tb), script)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin", "HOME=/root"}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
	}
	return cmd
}
