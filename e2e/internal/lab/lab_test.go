package lab_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

const mac = "52:54:00:00:00:11"

// config also enables Docker by preset and another unit by link, to see what each system makes of that.
const config = `{
	"ignition": {"version": "3.4.0"},
	"systemd": {"units": [
		{"name": "docker.service", "enabled": true},
		{"name": "linked.service", "contents": "[Service]\nExecStart=sleep infinity"}
	]},
	"storage": {
		"files": [{"path": %q, "contents": {"source": "data:,hello"}}],
		"links": [
			{"path": "/etc/systemd/system/multi-user.target.wants/linked.service", "target": "../linked.service"}
		]
	}
}`

// login succeeds if sshd takes a key that is in that file of core's .ssh folder.
func login(file string) string {
	return `
		key=$(mktemp -u)
		ssh-keygen -qt ed25519 -N '' -f $key
		install -D --owner core --mode 600 $key.pub ~core/.ssh/` + file + `
		ssh -i $key -o BatchMode=yes -o StrictHostKeyChecking=no core@127.0.0.1 true`
}

func writing(path string) []byte {
	return fmt.Appendf(nil, config, path)
}

// A test that passes on a stand-in means little unless the stand-in is as strict as the system.
func TestShapes(t *testing.T) {
	const (
		started     = "systemctl show --value --property ActiveState docker linked | xargs"
		containerd  = "containerd --version | grep -Eo ' v?[0-9]+' | head -1 | tr -d ' v'"
		networkFile = "networkctl status -n0 eth0 | grep -o '[a-z-]*[.]network'"
	)
	flatcar := map[string]string{
		"realpath -m /opt /etc/{resolv.conf,coreos} | xargs": "/opt /run/systemd/resolve/resolv.conf /etc/flatcar",
		"test -w /usr/local/bin || echo read-only":           "read-only",
		"cut -d: -f1 /etc/passwd | xargs":                    "root core",
		"stat -c %U /var/lib/etcd":                           "etcd",
		networkFile:                                          "zz-default.network",
		login("authorized_keys.d/test") + " || echo refused": "refused",
		started:    "inactive active",
		containerd: "2",
	}
	lts := maps.Clone(flatcar)
	lts[containerd] = "1"
	fcos := map[string]string{
		"realpath /opt /etc/resolv.conf | xargs":           "/var/opt /run/systemd/resolve/stub-resolv.conf",
		"test -w / || test -w /boot || echo read-only":     "read-only",
		"cut -d: -f1 /etc/passwd | xargs; id -u kube":      "root core\n996",
		login("authorized_keys.d/test") + " && echo taken": "taken",
		started: "active inactive",
	}
	for shape, facts := range map[standin.Shape]map[string]string{
		standin.Flatcar: flatcar, standin.FlatcarLTS: lts, standin.FCOS: fcos,
	} {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			network := lab.NewNetwork(t)
			network.ServeDNS(t, lab.DHCP(map[string]string{mac: "192.0.2.11"})...)
			spec := lab.Spec{Name: "m", Shape: shape, MACs: []string{mac}, Ignition: writing("/opt/hello")}
			m := network.NewMachine(t, spec)
			m.PowerOn(t)
			m.Expect(t, "systemctl is-system-running --wait", "running")
			m.Await(t, 20*time.Second, "getent hosts outside.example")
			m.Expect(t, "ip -json route get 192.0.2.1 | jq -r '.[0].prefsrc'", "192.0.2.11")
			m.Expect(t, "cat /opt/hello", "hello")
			for script, want := range facts {
				m.Expect(t, script, want)
			}
			m.Run(t, login("authorized_keys"))
			for _, path := range []string{"/usr/bin", "/proc/sys/vm/swappiness"} {
				m.Run(t, "! test -w "+path)
			}
			m.Run(t, "id core etcd; ! type etcd")
			m.Run(t, "! usermod --shell /bin/sh etcd && ! useradd --groups dialout x && ! groupadd dialout")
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
