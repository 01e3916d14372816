package disks_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
)

// bootVM is the judge that starts the node with a kernel and udev of its own, and an empty /dev/vdb.
func bootVM(t *testing.T, f mistake.Form) error {
	data := filepath.Join(t.TempDir(), "data.raw")
	run(t, "truncate", "--size=64M", data)
	return probeVM(t, f, lab.VMSpec{Spec: f.Node(t).Spec, Disks: []string{data}})
}

// probeVM runs the probe once systemd is done with mounts and swap.
func probeVM(t *testing.T, f mistake.Form, spec lab.VMSpec) error {
	vm := lab.NewNetwork(t).NewVM(t, spec)
	vm.PowerOn(t)
	vm.Await(t, 10*time.Minute, "systemctl is-active sysinit.target")
	_, err := vm.Try(f.Case.Probe)
	return err
}
