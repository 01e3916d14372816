//go:build full

package netboot_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// serveTLS returns the server, and the file of the authority that vouches for it.
func (s *site) serveTLS(t *testing.T, flags ...string) (server *lab.Process, ca string) {
	t.Helper()
	authority := lab.NewAuthority(t)
	ours := authority.Issue(t, "boot")
	server = s.serve(t, append(flags,
		"--tls-cert", s.cluster.WriteFile(t, "cert.pem", ours.CertPEM),
		"--tls-key", s.cluster.WriteFile(t, "key.pem", ours.KeyPEM))...)
	return server, s.cluster.WriteFile(t, "ca.pem", authority.CertPEM)
}

// Debian's iPXE has no HTTPS, so curl follows the script in its place.
func TestUnderTLSTheConfigArrivesAsAnInitrd(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	_, ca := s.serveTLS(t)
	script := s.Run(t, "curl", "-fsS", "--cacert", ca, "https://"+address+"/mac/"+firstMAC+".ipxe")
	s.Run(t, "curl", "-fsS", "--cacert", ca, "-o", s.path("config"), find(t, `initrd (\S+config.cpio.gz)`, script))

	vm := s.NewVM(t, lab.VMSpec{
		Spec:    lab.Spec{Name: "w1", Shape: s.shape},
		Initrds: []string{s.path("config")}, KernelArgs: find(t, `kernel \S+ (.*)`, script),
	})
	vm.PowerOn(t)
	vm.Console.AwaitLog(t, firmwareTime, ignitionDone)
	if !strings.Contains(vm.Console.Log(), "/etc/hostname") {
		t.Error("Ignition did not apply the config")
	}
}

func TestAnIPXEWithoutHTTPSIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	s.dhcp(t, reserved)
	server, _ := s.serveTLS(t, "--proxy-dhcp", lab.Bridge)
	s.powerOn(t, uefi, firstMAC)
	server.AwaitLog(t, firmwareTime, "was built without HTTPS")
}
