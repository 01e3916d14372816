package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// WipeAllButVar is Wipe for a machine that has /var on a disk of its own. The config stays the same.
func (m *Machine) WipeAllButVar(tb testing.TB) {
	tb.Helper()
	m.PowerOff(tb)
	if err := os.RemoveAll(filepath.Join(m.dir, "state", "upper")); err != nil {
		tb.Fatal(err)
	}
	m.provisioned = false
}
