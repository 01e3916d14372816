// Package pxe leads firmware to iPXE, and iPXE to the entry script, beside a
// DHCP server that it neither replaces nor changes.
//
// A machine broadcasts for an address. The site's server offers one, and this
// package makes a second offer, with a boot file and no address (ProxyDHCP, in
// the PXE 2.1 specification). Firmware loads iPXE by TFTP. iPXE broadcasts
// again, and this time the boot file is the entry script.
package pxe

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"syscall"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/roster"
)

const (
	tftpPort       = 69
	bootServerPort = 4011
)

// A Server answers the machines of a roster.
type Server struct {
	Address  netip.Addr // ours, on the boot network
	URL      netboot.URL
	Roster   *roster.Roster
	Programs Programs

	loaded recentMACs // machines that have just been sent iPXE
}

// Sockets are the three ports of PXE.
type Sockets struct {
	DHCP, BootServer, TFTP *net.UDPConn
}

// InterfaceAddress returns an IPv4 address of a network interface: want if
// the interface has it, otherwise the first.
func InterfaceAddress(name string, want netip.Addr) (netip.Addr, error) {
	iface, err := net.InterfaceByName(name)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("this host has no network interface %q", name)
	}
	addresses, err := iface.Addrs()
	if err != nil {
		return netip.Addr{}, err
	}
	var chosen netip.Addr
	for _, address := range addresses {
		prefix, err := netip.ParsePrefix(address.String())
		if err == nil && prefix.Addr().Is4() && (!chosen.IsValid() || prefix.Addr() == want) {
			chosen = prefix.Addr()
		}
	}
	if !chosen.IsValid() {
		return netip.Addr{}, fmt.Errorf("%s has no IPv4 address, which PXE needs", name)
	}
	return chosen, nil
}

// Listen opens the sockets. They hear only the named interface.
func Listen(iface string, address netip.Addr) (*Sockets, error) {
	s := &Sockets{}
	for _, socket := range []struct {
		conn    **net.UDPConn
		address net.UDPAddr
	}{
		{&s.DHCP, net.UDPAddr{Port: dhcpv4.ServerPort}}, // unspecified, to hear broadcasts
		{&s.BootServer, net.UDPAddr{IP: address.AsSlice(), Port: bootServerPort}},
		{&s.TFTP, net.UDPAddr{IP: address.AsSlice(), Port: tftpPort}},
	} {
		conn, err := listen(iface, &socket.address)
		if err != nil {
			s.Close()
			return nil, withRemedy(err)
		}
		*socket.conn = conn
	}
	return s, nil
}

// withRemedy adds what a user can do about a port that does not open.
func withRemedy(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: PXE needs root or CAP_NET_BIND_SERVICE", err)
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w: if this host is the DHCP or TFTP server, "+
			"have that send machines to /%s and leave out --proxy-dhcp", err, netboot.EntryPath)
	}
	return err
}

// listen does not share its port. Sharing would take packets away from a DHCP
// or TFTP server on this host, such as the renewals of its leases.
func listen(iface string, address *net.UDPAddr) (*net.UDPConn, error) {
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		var bindErr error
		err := raw.Control(func(fd uintptr) { bindErr = dhcpv4.BindToInterface(int(fd), iface) })
		return errors.Join(err, bindErr)
	}}
	conn, err := config.ListenPacket(context.Background(), "udp4", address.String())
	if err != nil {
		return nil, err
	}
	return conn.(*net.UDPConn), nil
}

// Close closes the sockets that are open.
func (s *Sockets) Close() {
	for _, conn := range []*net.UDPConn{s.DHCP, s.BootServer, s.TFTP} {
		if conn != nil {
			conn.Close()
		}
	}
}

// Serve answers until ctx ends or a socket fails, and closes the sockets.
func (s *Server) Serve(ctx context.Context, sockets *Sockets) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.serveDHCP(ctx, sockets.DHCP, s.offer) })
	group.Go(func() error { return s.serveDHCP(ctx, sockets.BootServer, s.acknowledge) })
	group.Go(func() error { return s.serveTFTP(ctx, sockets.TFTP) })
	return group.Wait()
}
