package lab

import (
	"bytes"
	"encoding/binary"
	"net"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// newTap returns a port of the bridge, which lasts as long as the file is open somewhere.
func (n *Network) newTap(tb testing.TB) *os.File {
	tb.Helper()
	name := n.newPort()
	var fd int
	if err := n.Do(func() error {
		request, err := unix.NewIfreq(name)
		if err != nil {
			return err
		}
		request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
		if fd, err = unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0); err != nil {
			return err
		}
		return unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
	}); err != nil {
		tb.Fatalf("making a tap device: %v", err)
	}
	n.Run(tb, "ip", "link", "set", name, "up", "master", Bridge)
	return os.NewFile(uintptr(fd), name)
}

// trunk returns a datagram socket that carries the tap's frames under a VLAN tag, and drops all others.
// It is done here because the host's kernel may lack VLANs.
func trunk(tb testing.TB, tap *os.File, vlan uint16) *os.File {
	tb.Helper()
	const addresses = 12 // The tag follows the two addresses.
	tag := binary.BigEndian.AppendUint16([]byte{0x81, 0x00}, vlan)
	guest, guestEnd := socketPair(tb, unix.SOCK_DGRAM)
	tb.Cleanup(func() {
		tap.Close()
		guest.Close()
	})
	go func() {
		for frame := make([]byte, 1<<16); ; {
			size, err := guest.Read(frame)
			if err != nil {
				return
			}
			if size > addresses && bytes.HasPrefix(frame[addresses:size], tag) {
				untagged := slices.Delete(frame[:size], addresses, addresses+len(tag))
				_, _ = tap.Write(untagged) // Ethernet may lose frames.
			}
		}
	}()
	go func() {
		for frame := make([]byte, 1<<16); ; {
			size, err := tap.Read(frame)
			if err != nil {
				return
			}
			_, _ = guest.Write(slices.Insert(frame[:size], addresses, tag...)) // As above.
		}
	}()
	return guestEnd
}

// socketPair returns a connection, and its other end for a child process.
func socketPair(tb testing.TB, kind int) (net.Conn, *os.File) {
	tb.Helper()
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		tb.Fatal(err)
	}
	ours := os.NewFile(uintptr(fds[0]), "socket")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		tb.Fatal(err)
	}
	return conn, os.NewFile(uintptr(fds[1]), "socket")
}
