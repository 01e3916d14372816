// Package parbake drives the product as a user does: it writes a cluster file and runs the real binary on it.
package parbake

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
)

// Checkout returns the path of a file in the repository.
func Checkout(elem ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, elem...)...)
}

var build = sync.OnceValues(func() (string, error) {
	// The same path each time, so that go build has nothing to do for the next package of tests.
	path := cache.Path("derived", fmt.Sprintf("checkout-%.6x", sha256.Sum256([]byte(Checkout()))), "parbake")
	out, err := exec.Command("go", "build", "-C", Checkout(), "-o", path, "./cmd/parbake").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building parbake: %w\n%s", err, out)
	}
	return path, nil
})

// release is the commit whose clusters must be able to move to today's configs.
const release = "ab3c18c"

// Released returns the path of the last release of parbake, built from the git history.
func Released(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(cache.Derive(tb, "release", []string{release}, func(dir string) {
		cache.Script(tb, dir, `
			mkdir source
			git -C "$1" archive "$2" | tar -x -C source
			go build -C source -buildvcs=false -o ../parbake ./cmd/parbake
			rm -r source`, Checkout(), release)
	}), "parbake")
}

// Binary returns the path of parbake, built from the checkout. $PARBAKE_BINARY names another, to see a test fail on it.
func Binary(tb testing.TB) string {
	tb.Helper()
	if other := os.Getenv("PARBAKE_BINARY"); other != "" {
		return other
	}
	path, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}
