package lab

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// newTap returns a port that is on no segment yet. It lasts as long as the file is open somewhere.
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
	return os.NewFile(uintptr(fd), name)
}

// trunk returns a datagram socket that carries each tap's frames under its VLAN tag, and drops all others.
// It is done here because the host's kernel may lack VLANs.
func trunk(tb testing.TB, taps map[uint16]*os.File) *os.File {
	tb.Helper()
	const (
		addresses = 12 // The tag follows the two addresses.
		tagSize   = 4
	)
	guest, guestEnd := socketPair(tb, unix.SOCK_DGRAM)
	tb.Cleanup(func() { guest.Close() })
	byTag := map[[tagSize]byte]*os.File{}
	for vlan, tap := range taps {
		tag := binary.BigEndian.AppendUint16([]byte{0x81, 0x00}, vlan)
		byTag[[tagSize]byte(tag)] = tap
		tb.Cleanup(func() { tap.Close() })
		go forEachFrame(tap, func(frame []byte) {
			_, _ = guest.Write(slices.Insert(frame, addresses, tag...)) // Ethernet may lose frames.
		})
	}
	go forEachFrame(guest, func(frame []byte) {
		if len(frame) < addresses+tagSize {
			return
		}
		if tap := byTag[[tagSize]byte(frame[addresses:])]; tap != nil {
			_, _ = tap.Write(slices.Delete(frame, addresses, addresses+tagSize)) // As above.
		}
	})
	return guestEnd
}

// forEachFrame returns once the source is closed.
func forEachFrame(source io.Reader, handle func(frame []byte)) {
	for frame := make([]byte, 1<<16); ; {
		size, err := source.Read(frame)
		if err != nil {
			return
		}
		handle(frame[:size])
	}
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
