// Package image_test bakes generated images with the real helper programs, builds
// them with Packer, and boots them.
package image_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/stock"
)

const nobody = 65534

// A user has no privileges, a folder, and Debian's PATH, which lacks sbin.
type user struct{ dir string }

func newUser(t *testing.T) user {
	t.Helper()
	// Not t.TempDir, which only root can enter and which may be in memory.
	dir, err := os.MkdirTemp("/var/tmp", "parbake-image-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	u := user{dir}
	u.root(t, fmt.Sprintf("chown %d . && chmod 755 . && install -D %q bin/parbake", nobody, parbake.Binary(t)))
	u.write(t, "a.ign", ignition("first-config"))
	u.write(t, "b.ign", ignition("second-config"))
	return u
}

// ignition returns a config too large for a file system to keep beside its metadata.
func ignition(mark string) string {
	file := `{"path":"/etc/mark","contents":{"source":"data:,` + mark + `"}}`
	return `{"ignition":{"version":"3.4.0"},"storage":{"files":[` + file + `]}}` + strings.Repeat(" ", 9000)
}

func (u user) path(name string) string { return filepath.Join(u.dir, name) }

func (u user) read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(u.path(name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (u user) write(t *testing.T, name, text string) {
	t.Helper()
	path := u.path(name)
	if err := errors.Join(os.WriteFile(path, []byte(text), 0o644), os.Chown(path, nobody, nobody)); err != nil {
		t.Fatal(err)
	}
}

// stock makes an image that belongs to the user, so that nothing but parbake
// itself keeps it from being changed.
func (u user) stock(t *testing.T, name string, im stock.Image) {
	t.Helper()
	if err := errors.Join(im.Make(u.path(name)), os.Chown(u.path(name), nobody, nobody)); err != nil {
		t.Fatal(err)
	}
}

func (u user) command(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = u.dir
	cmd.Env = []string{"PATH=" + u.path("bin") + ":/usr/bin:/bin", "HOME=" + u.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

// run returns all that a script prints. The test ends if it fails.
func (u user) run(t *testing.T, script string) string {
	t.Helper()
	return succeed(t, script, u.command(script))
}

// root is run with privileges and sbin.
func (u user) root(t *testing.T, script string) string {
	t.Helper()
	cmd := u.command("PATH=$PATH:/usr/sbin; " + script)
	cmd.SysProcAttr = nil
	return succeed(t, script, cmd)
}

func succeed(t *testing.T, script string, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (u user) expect(t *testing.T, script, want string) {
	t.Helper()
	if got := u.run(t, script); got != want {
		t.Errorf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

// listFiles leaves out .gitignore, which is written before the work starts.
const listFiles = "ls -A --ignore=.gitignore"

// refused expects a script to exit 1 with a message, and to leave the folder as it was.
func (u user) refused(t *testing.T, script, says string) {
	t.Helper()
	before := u.run(t, listFiles)
	cmd := u.command(script)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), says) {
		t.Errorf("%s: want exit status 1 and %q, got %v:\n%s", script, says, cmd.ProcessState, out)
	}
	u.expect(t, listFiles, before)
}
