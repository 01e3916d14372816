// Package cache finds what e2e/setup installed, and keeps what the harness derives from it.
package cache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Path joins elem to the cache folder.
func Path(elem ...string) string {
	dir := os.Getenv("PARBAKE_CACHE")
	if dir == "" {
		dir = filepath.Join(os.Getenv("HOME"), ".cache", "parbake-e2e")
	}
	return filepath.Join(append([]string{dir}, elem...)...)
}

// Program returns the path of a program that e2e/setup built or unpacked. Any other name is left to PATH.
func Program(name string) string {
	if path, err := exec.LookPath(Path("bin", name)); err == nil {
		return path
	}
	return name
}

// Derive returns a folder that build has filled, and calls build only when the inputs are new.
// e2e/setup drops all such folders whenever it changes anything.
func Derive(tb testing.TB, name string, inputs []string, build func(dir string)) string {
	tb.Helper()
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", inputs))
	dir := Path("derived", fmt.Sprintf("%s-%x", name, digest[:6]))
	if exists(dir) {
		return dir
	}
	if !exists(Path("stamps")) {
		tb.Fatalf("%s is empty: run e2e/setup", Path())
	}
	staged := dir + "." + rand.Text()
	if err := os.MkdirAll(staged, 0o755); err != nil {
		tb.Fatal(err)
	}
	defer os.RemoveAll(staged)
	build(staged)
	// Losing the race to another test is fine: it built the same thing.
	if err := os.Rename(staged, dir); err != nil && !exists(dir) {
		tb.Fatal(err)
	}
	return dir
}

// Script runs a bash script in dir, with PARBAKE_CACHE set.
func Script(tb testing.TB, dir, script string, args ...string) {
	tb.Helper()
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PARBAKE_CACHE="+Path())
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", dir, err, bytes.TrimSpace(out))
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
