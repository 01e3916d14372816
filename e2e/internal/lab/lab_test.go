package lab_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const mac = "52:54:00:00:00:11"

func writing(path string) []byte {
	return fmt.Appendf(nil, `{"ignition": {"version": "3.4.0"},
		"storage": {"files": [{"path": %q, "contents": {"source": "data:,hello"}}]}}`, path)
}

// A test that passes on a stand-in means little unless the stand-in is as strict as the system.
func TestShapes(t *testing.T) {
	for shape, want := range map[standin.Shape]struct{ readOnly, opt, resolver string }{
		standin.Flatcar: {"/usr/local/bin", "/opt", "/run/systemd/resolve/resolv.conf"},
		standin.FCOS:    {"/", "/var/opt", "/run/systemd/resolve/stub-resolv.conf"},
	} {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			network := lab.NewNetwork(t)
			network.ServeDNS(t, lab.DHCP(map[string]string{mac: "192.0.2.11"})...)
			m := network.NewMachine(t, lab.Spec{Name: "m", Shape: shape, MACs: []string{mac}, Ignition: writing("/opt/hello")})
			m.PowerOn(t)
			m.Expect(t, "systemctl is-system-running --wait", "running")
			m.Await(t, 20*time.Second, "getent hosts outside.example")
			m.Expect(t, "ip -json route get 192.0.2.1 | jq -r '.[0].prefsrc'", "192.0.2.11")
			m.Expect(t, "cat /opt/hello", "hello")
			m.Expect(t, "realpath /opt /etc/resolv.conf", want.opt+"\n"+want.resolver)
			for _, path := range []string{"/usr/bin", want.readOnly, "/proc/sys/vm/swappiness"} {
				m.Run(t, "! test -w "+path)
			}
			m.Run(t, "id core etcd; ! type etcd")
			m.LoadBusybox(t)
			m.Expect(t, "docker run --rm busybox echo contained", "contained")

			m.Run(t, "touch /etc/kept /run/lost")
			m.Reboot(t)
			m.Run(t, "test -e /etc/kept && ! test -e /run/lost")
			m.Wipe(t, writing("/etc/again"))
			m.PowerOn(t)
			m.Run(t, "test -e /etc/again && ! test -e /etc/kept")
		})
	}
}
