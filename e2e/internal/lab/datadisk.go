package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// A DataDisk is a writable disk for a Machine. It outlives Wipe, and can move to another machine.
type DataDisk struct {
	// Device is the disk as the host sees it, for a test to fill or read while no machine has it mounted.
	Device string
}

// NewDataDisk returns an empty disk of 4 GiB, which takes only the room that is written.
func (n *Network) NewDataDisk(tb testing.TB) *DataDisk {
	tb.Helper()
	file := filepath.Join(n.newDir(tb, "disk"), "data")
	n.Run(tb, "truncate", "--size=4G", file)
	return &DataDisk{Device: n.newLoop(tb, file)}
}

// Attach gives the machine a disk, at once and at each later boot. As with udev, the name is a link to the device.
func (m *Machine) Attach(tb testing.TB, name string, disk *DataDisk) {
	tb.Helper()
	const attach = `
		cp --archive --no-clobber "$1" "$0/"
		link=$0/${2#/dev/}
		mkdir -p "${link%/*}"
		ln --symbolic "$1" "$link"`
	for _, dev := range m.deviceFolders() {
		if err := os.MkdirAll(dev, 0o755); err != nil {
			tb.Fatal(err)
		}
		m.network.Run(tb, "bash", "-ec", attach, dev, disk.Device, name)
	}
}

// Detach takes away the name that Attach gave a disk. What has the disk open keeps it until the power goes.
func (m *Machine) Detach(tb testing.TB, name string) {
	tb.Helper()
	for _, dev := range m.deviceFolders() {
		if err := os.Remove(dev + name[len("/dev"):]); err != nil {
			tb.Fatal(err)
		}
	}
}

// deviceFolders returns the folder from which each boot fills /dev, and the /dev of the current boot.
func (m *Machine) deviceFolders() []string {
	folders := []string{filepath.Join(m.dir, "devices")}
	if init := m.running(); init != nil {
		folders = append(folders, fmt.Sprintf("/proc/%d/root/dev", init.cmd.Process.Pid))
	}
	return folders
}
