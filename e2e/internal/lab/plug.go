package lab

import (
	"fmt"
	"os"
	"testing"
)

// Plug gives a running machine a file as a read-only drive, under a name such as /dev/disk/by-label/DATA.
// The next boot does not have it.
func (m *Machine) Plug(tb testing.TB, file, name string) {
	tb.Helper()
	m.network.newDevice(tb, fmt.Sprintf("/proc/%d/root%s", m.running().cmd.Process.Pid, name), file)
}

// newDevice makes a read-only loop device at path. The arguments are for losetup, and end with the file.
func (n *Network) newDevice(tb testing.TB, path string, args ...string) {
	tb.Helper()
	loop := n.newLoop(tb, append([]string{"--read-only"}, args...)...)
	n.Run(tb, "bash", "-ec", `mkdir -p "${1%/*}"; cp --archive "$0" "$1"`, loop, path)
}

// newLoop returns a loop device of the host, which lasts as long as the test.
func (n *Network) newLoop(tb testing.TB, args ...string) string {
	tb.Helper()
	loop := n.Run(tb, "losetup", append([]string{"--find", "--show"}, args...)...)
	// While the device is open, detaching only has it go with its last user.
	defer n.Run(tb, "losetup", "--detach", loop)
	held, err := os.Open(loop)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { held.Close() })
	return loop
}
