package netboot_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestFlatcarBootsUnderBIOS(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	s.dhcp(t, reserved)
	server := s.serve(t, "--proxy-dhcp", lab.Bridge)

	expectNode(t, s.powerOn(t, bios, secondMAC))
	if got, want := steps(server, secondMAC), "dhcp script kernel initrd config"; got != want {
		t.Errorf("the server showed %q, want %q", got, want)
	}
}

func TestAnUnknownMachineBootsFromItsDisk(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	s.dhcp(t)
	server := s.serve(t, "--proxy-dhcp", lab.Bridge)

	if console := s.expectFallThrough(t, unknownMAC); strings.Contains(console, "boot.ipxe") {
		t.Errorf("ProxyDHCP answered:\n%s", console)
	}
	if got := steps(server, unknownMAC); got != "unknown" {
		t.Errorf("the server showed %q", got)
	}
}
