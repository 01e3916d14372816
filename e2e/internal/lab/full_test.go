//go:build full

package lab_test

import (
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestVMKeepsItsDisk(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeDNS(t, lab.DHCP(nil)...)
	vm := network.NewVM(t, lab.VMSpec{Spec: lab.Spec{Name: "vm", Shape: standin.FCOS, Ignition: writing("/opt/hello")}})
	for range 2 {
		start := time.Now()
		vm.PowerOn(t)
		vm.Await(t, 3*time.Minute, "true")
		t.Logf("systemd started after %v", time.Since(start).Round(time.Second))
		vm.Expect(t, "systemctl is-system-running --wait", "running")
		t.Logf("booted after %v", time.Since(start).Round(time.Second))
		vm.Await(t, time.Minute, "getent hosts outside.example")
		vm.Expect(t, "cat /opt/hello; sync", "hello")
		vm.PowerOff(t)
	}
}
