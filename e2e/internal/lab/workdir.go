package lab

import (
	"crypto/rand"
	_ "embed"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

//go:embed sweep
var sweepScript string

// newWorkDir returns a folder for a network's machines. A process of its own removes it, and the cgroups
// named after it, when a pipe from this process closes. That also happens after an interrupt or a timeout.
func newWorkDir(tb testing.TB) string {
	tb.Helper()
	// Not the usual temporary folder: that is often in memory, and machines write a lot.
	dir := "/var/tmp/parbake-e2e-" + rand.Text()[:8]
	if err := os.Mkdir(dir, 0o755); err != nil {
		tb.Fatal(err)
	}
	sweeper := exec.Command("bash", "-c", sweepScript, "sweep", dir)
	sweeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	alive, err := sweeper.StdinPipe()
	if err != nil {
		tb.Fatal(err)
	}
	if err := sweeper.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		alive.Close()
		if err := sweeper.Wait(); err != nil {
			tb.Errorf("removing %s and its cgroups: %v", dir, err)
		}
	})
	return dir
}
