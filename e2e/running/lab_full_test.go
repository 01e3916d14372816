//go:build full

package running_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// The other tests of this package mean little unless these three hold.
func TestWhatTheTestsRelyOn(t *testing.T) {
	for _, shape := range standin.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			s := newSite(t, "os: "+string(shape), oneHost)
			s.boot(t)
			m := s.machines["node1"]
			bootID := func() (string, error) {
				id, err := s.network.Try("ssh", "-F", s.SSHConfig, "-oBatchMode=yes", "-oLogLevel=error",
					"-oStrictHostKeyChecking=accept-new", "core@192.0.2.11",
					"sudo -n cat /proc/sys/kernel/random/boot_id")
				return strings.TrimSpace(id), err
			}
			awaitLogin := func() (id string) {
				m.Await(t, patience, "systemctl is-active docker.service")
				lab.Eventually(t, patience, func() (err error) {
					id, err = bootID()
					return err
				})
				return id
			}

			first := awaitLogin()
			s.expectAsFresh(t, "node1")

			_, _ = m.Try("systemctl reboot") // The shutdown may kill the command before it returns.
			m.Await(t, patience, "! grep "+first+" /proc/sys/kernel/random/boot_id")
			if awaitLogin() == first {
				t.Error("it has not rebooted")
			}
			s.expectAsFresh(t, "node1")
		})
	}
}
