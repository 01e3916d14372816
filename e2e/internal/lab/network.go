// Package lab boots stand-in machines on a private network, and runs the services that they need.
//
// Nothing leads out of the network. Everything in it ends with the test, or with the test process if that is killed.
package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Addresses of the service host. It also has 2001:db8::1, ::2 and ::53.
const (
	Gateway    = "192.0.2.1"
	Services   = "192.0.2.2"
	Nameserver = "192.0.2.53"
	// Remote is off the segment: a machine reaches it only through Gateway.
	Remote = "198.51.100.2"
)

// Bridge is the service host's link to the network.
const Bridge = "br0"

// A Network is one Ethernet segment, 192.0.2.0/24 and 2001:db8::/64, seen from its service host.
// AddSegment gives it a second.
// Networks are independent of each other, so tests that each have one can run in parallel.
type Network struct {
	ns     *namespace
	dir    string
	serial atomic.Int32

	// These belong to the second segment, if there is one.
	onSegment []string
	cablesCut atomic.Bool
}

// NewNetwork returns a network with nothing on it but an idle service host.
func NewNetwork(tb testing.TB) *Network {
	tb.Helper()
	if os.Geteuid() != 0 {
		tb.Fatal("the boot tests need root")
	}
	n := &Network{dir: newWorkDir(tb)}
	var err error
	if n.ns, err = newNamespace(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(n.ns.close)
	n.Run(tb, "bash", "-ec", `
		ip link set lo up
		ip address add $1 dev lo
		ip link add $0 address 52:54:00:ff:00:01 up type bridge mcast_snooping 0
		for host in 1 2 53; do
			ip address add 192.0.2.$host/24 dev $0
			ip address add 2001:db8::$host/64 dev $0 nodad
		done`, Bridge, Remote)
	return n
}

// Do calls f on the service host: sockets that f opens, on its own goroutine, belong to the network.
func (n *Network) Do(f func() error) error { return n.ns.do(f) }

// Listen opens a TCP port on the service host until the test ends.
func (n *Network) Listen(tb testing.TB, address string) net.Listener {
	tb.Helper()
	var listener net.Listener
	if err := n.Do(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	}); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	return listener
}

// DialContext connects from the service host. The address must be numeric.
func (n *Network) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if _, err := netip.ParseAddrPort(address); err != nil {
		return nil, err
	}
	err = n.Do(func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// HTTPClient returns a client that connects from the service host.
func (n *Network) HTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: n.DialContext}, Timeout: time.Minute}
}

// newPort returns an unused name for a link on the bridge.
func (n *Network) newPort() string { return fmt.Sprintf("port%d", n.serial.Add(1)) }

// newDir returns a new folder that goes when the network does.
func (n *Network) newDir(tb testing.TB, name string) string {
	tb.Helper()
	dir := filepath.Join(n.dir, fmt.Sprintf("%s-%d", filepath.Base(name), n.serial.Add(1)))
	if err := os.Mkdir(dir, 0o755); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// A namespace is a network namespace with no name, so the kernel removes it once no process holds it.
type namespace struct{ file *os.File }

const threadNamespace = "/proc/thread-self/ns/net"

func newNamespace() (*namespace, error) {
	ns := new(namespace)
	return ns, restoringNamespace(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("making a network namespace: %w", err)
		}
		ns.file, err = os.Open(threadNamespace)
		return err
	})
}

func (ns *namespace) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), ns.file.Fd()) }

func (ns *namespace) close() { ns.file.Close() }

func (ns *namespace) do(f func() error) error {
	return restoringNamespace(func() error {
		if err := unix.Setns(int(ns.file.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		return f()
	})
}

// restoringNamespace lets f move its thread to another network namespace, and then moves it back.
// The thread must live on: its death would kill the processes that it started.
func restoringNamespace(f func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(threadNamespace)
	if err != nil {
		return err
	}
	defer home.Close()
	defer func() { err = errors.Join(err, unix.Setns(int(home.Fd()), unix.CLONE_NEWNET)) }()
	return f()
}
