package pxe

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/roster"
)

const (
	maxPacket = 1500
	// MaxBootFile is the room for a boot file's name in a DHCP packet.
	MaxBootFile = 127
	pxeClass    = "PXEClient"
)

// An answerer returns the reply to a request and where it goes, or nil.
type answerer func(request *dhcpv4.DHCPv4, from *net.UDPAddr) (*dhcpv4.DHCPv4, *net.UDPAddr)

// serveDHCP handles one packet at a time: an answer waits for nothing, and a
// flood then costs no memory.
func (s *Server) serveDHCP(ctx context.Context, conn *net.UDPConn, answer answerer) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	packet := make([]byte, maxPacket)
	for {
		n, from, err := conn.ReadFromUDP(packet)
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		request, err := dhcpv4.FromBytes(packet[:n])
		if err != nil || !fromPXEClient(request) {
			continue
		}
		reply, to := answer(request, from)
		if reply == nil {
			continue
		}
		if _, err := conn.WriteToUDP(reply.ToBytes(), to); err != nil && ctx.Err() == nil {
			s.Roster.Note(clientOf(request), "", roster.StepFailed, "cannot answer: "+err.Error())
		}
	}
}

// fromPXEClient is false for the DHCP of a running system.
func fromPXEClient(request *dhcpv4.DHCPv4) bool {
	return request.OpCode == dhcpv4.OpcodeBootRequest &&
		request.HWType == iana.HWTypeEthernet && len(request.ClientHWAddr) == len(netboot.MAC{}) &&
		strings.HasPrefix(request.ClassIdentifier(), pxeClass)
}

func clientOf(request *dhcpv4.DHCPv4) roster.Client {
	c := roster.Client{MAC: netboot.MAC(request.ClientHWAddr)}
	if !request.ClientIPAddr.IsUnspecified() {
		c.IP, _ = netip.AddrFromSlice(request.ClientIPAddr.To4())
	}
	return c
}

// offer answers a broadcast on port 67. The request that follows is for an
// address, and belongs to the site's server.
func (s *Server) offer(request *dhcpv4.DHCPv4, _ *net.UDPAddr) (*dhcpv4.DHCPv4, *net.UDPAddr) {
	if request.MessageType() != dhcpv4.MessageTypeDiscover {
		return nil, nil
	}
	reply := s.reply(request, dhcpv4.MessageTypeOffer)
	if reply == nil {
		return nil, nil
	}
	reply.SetBroadcast()
	if relay := request.GatewayIPAddr; !relay.IsUnspecified() {
		return reply, &net.UDPAddr{IP: relay, Port: dhcpv4.ServerPort}
	}
	return reply, &net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ClientPort}
}

// acknowledge answers on port 4011, where UEFI firmware asks for its boot file
// once it has an address.
func (s *Server) acknowledge(request *dhcpv4.DHCPv4, from *net.UDPAddr) (*dhcpv4.DHCPv4, *net.UDPAddr) {
	if kind := request.MessageType(); kind != dhcpv4.MessageTypeRequest && kind != dhcpv4.MessageTypeInform {
		return nil, nil
	}
	return s.reply(request, dhcpv4.MessageTypeAck), from
}

// reply returns nil for a machine that should go on to its next boot device.
func (s *Server) reply(request *dhcpv4.DHCPv4, kind dhcpv4.MessageType) *dhcpv4.DHCPv4 {
	c := clientOf(request)
	target := s.Roster.Offer(c)
	if target == nil {
		return nil
	}
	f, err := firmwareOf(request, target)
	var file, detail string
	if err == nil {
		file, detail, err = s.bootFile(request, f)
	}
	if err != nil {
		s.Roster.Note(c, target.Name, roster.StepRefused, err.Error())
		return nil
	}

	reply, err := dhcpv4.NewReplyFromRequest(request,
		dhcpv4.WithMessageType(kind),
		dhcpv4.WithClientIP(request.ClientIPAddr),
		dhcpv4.WithServerIP(s.Address.AsSlice()),
		dhcpv4.WithOption(dhcpv4.OptServerIdentifier(s.Address.AsSlice())),
		dhcpv4.WithOption(dhcpv4.OptClassIdentifier(pxeClass)),
		dhcpv4.WithOptionCopied(request, dhcpv4.OptionClientMachineIdentifier),
	)
	if err != nil {
		s.Roster.Note(c, target.Name, roster.StepFailed, err.Error())
		return nil
	}
	reply.BootFileName = file
	if f == bios {
		// PXE_DISCOVERY_CONTROL, bit 3: load the file without looking for boot
		// servers. Some UEFI firmware drops an offer that has this option.
		reply.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionVendorSpecificInformation, []byte{6, 1, 1 << 3, 255}))
	}
	s.Roster.Note(c, target.Name, roster.StepDHCP, detail)
	return reply
}
