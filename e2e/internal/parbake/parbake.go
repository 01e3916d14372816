// Package parbake drives the product as a user does: it writes a cluster file and runs the real binary on it.
package parbake

import (
	"crypto/sha256"
	"fmt"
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
	if out, err := exec.Command("go", "build", "-C", Checkout(), "-o", path, "./cmd/parbake").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building parbake: %w\n%s", err, out)
	}
	return path, nil
})

// Binary returns the path of parbake, built from the checkout.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}
