package netboot_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/stock"
)

// writeInstaller writes installer.bu, for install.butane.
func (s *site) writeInstaller(t *testing.T) {
	t.Helper()
	version := map[standin.Shape]string{standin.Flatcar: "1.1.0", standin.FCOS: "1.5.0"}[s.shape]
	header := fmt.Sprintf("variant: %s\nversion: %s\n", s.shape, version)
	s.cluster.WriteFile(t, "installer.bu", []byte(header+stock.InstallerSnippet))
}

func newInstallSite(t *testing.T, disk string) *site {
	t.Helper()
	// A container has no boot loader for host.kernelArguments.
	s := newSite(t, standin.Flatcar, "host: {kernelArguments: null}", fmt.Sprintf(`
nodes:
  - {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11}
  - {name: w1, ip: %s, mac: %q, installDisk: %s, install: {butane: [installer.bu]}}`, nodeIP, firstMAC, disk))
	s.writeInstaller(t)
	s.dhcp(t, reserved)
	return s
}

// installer asks the server as iPXE and Ignition would, and returns a machine with the answer, still off.
func (s *site) installer(t *testing.T) (m *lab.Machine, configURL string) {
	t.Helper()
	configURL = find(t, `ignition\.config\.url=(\S+)`, s.get(t, serverURL+"/mac/"+firstMAC+".ipxe", http.StatusOK))
	config := s.get(t, configURL, http.StatusOK)
	spec := lab.Spec{Name: "w1", Shape: s.shape, MACs: []string{firstMAC}, Ignition: []byte(config)}
	return s.NewMachine(t, spec), configURL
}

func TestAMachineIsInstalledOnce(t *testing.T) {
	t.Parallel()
	s := newInstallSite(t, "/dev/null")
	cache.Script(t, s.cache, `cp -rL "$1"/. .`, lab.MirrorDir(t))
	flags := []string{"--proxy-dhcp", lab.Bridge, "--state", s.path("state")}
	server := s.serve(t, flags...)
	m, configURL := s.installer(t)

	// The server is killed twice: while the install is under way, and after it.
	server.Stop()
	server = s.serve(t, flags...)
	m.PowerOn(t)
	m.Await(t, time.Minute, "grep reboot /run/systemctl")
	m.Expect(t, "grep -c flatcar_production_image /run/downloaded", "2")
	server.AwaitLog(t, time.Second, "installed  1 of 1")
	server.Stop()
	server = s.serve(t, flags...)

	config := m.Run(t, "cat /run/node.ign")
	m.PowerOff(t)
	s.get(t, configURL, http.StatusNotFound)
	s.expectFallThrough(t, firstMAC)
	if got := steps(server, firstMAC); got != "disk" {
		t.Errorf("the server showed %q", got)
	}

	// What the installer was given is the node, whose binaries come from the server too.
	m.Wipe(t, []byte(config))
	m.PowerOn(t)
	m.Await(t, 2*time.Minute, "/opt/bin/kubelet --version")
	m.Expect(t, "uname -n; systemctl list-unit-files --no-legend parbake-install.service || true", "w1")

	server.Stop()
	s.serve(t, append(flags, "--reinstall", "w1")...)
	if _, again := s.installer(t); again == configURL {
		t.Error("the second install has the config URL of the first")
	}
}

func TestTheServerStopsCleanly(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	log := s.Run(t, "bash", "-ec", `
		"$@" >"$0" 2>&1 &
		until grep -qs Serving "$0"; do kill -0 $!; sleep 0.1; done
		kill -TERM $!
		wait $!
		cat "$0"`,
		s.path("log"),
		parbake.Binary(t), "serve", s.path(parbake.File),
		"--listen", ":8080", "--cache", s.cache, "--proxy-dhcp", lab.Bridge)
	// With no address in --listen, the server goes by the interface's first.
	if !strings.Contains(log, "at http://"+lab.Gateway+":8080/boot.ipxe") || !strings.HasSuffix(log, "waiting") {
		t.Errorf("the server printed:\n%s", log)
	}
}
