package pxe

import (
	"bytes"
	"context"
	"debug/pe"
	"encoding/binary"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"
	"github.com/pin/tftp/v3"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/netboottest"
	"github.com/parbake/parbake/internal/workflow/netboot/roster"
	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

const entry = "http://192.0.2.2:8080/boot.ipxe"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newServer knows w1 (amd64, MAC 1) and a1 (arm64, MAC 2), and has no iPXE for arm64.
func newServer() *Server {
	arm := netboottest.Live("a1", 2)
	arm.Arch = "arm64"
	return &Server{
		Address:  netip.MustParseAddr("192.0.2.2"),
		URL:      "http://192.0.2.2:8080",
		Programs: Programs{bios: bytes.Repeat([]byte("bios"), 5000), uefiAMD64: []byte("uefi")},
		Roster: must(roster.New(roster.Options{
			Targets: []*netboot.Target{netboottest.Live("w1", 1), arm},
			Store:   state.InMemory(),
			Report:  func(roster.Event) {},
		})),
	}
}

func discover(n byte, arch iana.Arch, ipxeFeatures ...byte) *dhcpv4.DHCPv4 {
	mac := netboottest.MAC(n)
	request := must(dhcpv4.NewDiscovery(mac[:],
		dhcpv4.WithOption(dhcpv4.OptClassIdentifier("PXEClient:Arch:00000:UNDI:002001")),
		dhcpv4.WithOption(dhcpv4.OptClientArch(arch)),
		dhcpv4.WithRequestedOptions(dhcpv4.OptionRouter)))
	var features []byte
	for _, code := range ipxeFeatures {
		features = append(features, code, 1, 1)
	}
	if features != nil {
		request.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionEtherboot, features))
	}
	return request
}

func TestWhoIsOfferedWhat(t *testing.T) {
	for name, test := range map[string]struct {
		request *dhcpv4.DHCPv4
		file    string
	}{
		"BIOS":                   {discover(1, iana.INTEL_X86PC), "52-54-00-00-00-01/undionly.kpxe"},
		"UEFI":                   {discover(1, iana.EFI_X86_64), "52-54-00-00-00-01/amd64.efi"},
		"UEFI as type 9":         {discover(1, iana.EFI_BC), "52-54-00-00-00-01/amd64.efi"},
		"iPXE on BIOS":           {discover(1, iana.INTEL_X86PC, featureHTTP, featureBzImage), entry},
		"iPXE on UEFI":           {discover(1, iana.EFI_X86_64, featureHTTP, featureEFI), entry},
		"a cut-down iPXE":        {discover(1, iana.INTEL_X86PC, featureHTTP), "52-54-00-00-00-01/undionly.kpxe"},
		"arm64 with own iPXE":    {discover(2, iana.EFI_ARM64, featureHTTP, featureEFI), entry},
		"arm64 with none":        {discover(2, iana.EFI_ARM64), ""},
		"an unknown machine":     {discover(9, iana.INTEL_X86PC), ""},
		"the wrong architecture": {discover(2, iana.EFI_X86_64, featureHTTP, featureEFI), ""},
		"32-bit UEFI":            {discover(1, iana.EFI_IA32), ""},
	} {
		t.Run(name, func(t *testing.T) {
			reply, to := newServer().offer(test.request, nil)
			if (reply == nil) != (test.file == "") {
				t.Fatalf("reply: %v", reply)
			}
			if reply == nil {
				return
			}
			reply = must(dhcpv4.FromBytes(reply.ToBytes()))
			broadcast := to.String() == "255.255.255.255:68"
			if reply.BootFileName != test.file || !broadcast || reply.ServerIPAddr.String() != "192.0.2.2" {
				t.Errorf("sent to %s: %s", to, reply.Summary())
			}
			leases := reply.Options.Has(dhcpv4.OptionIPAddressLeaseTime) || reply.Options.Has(dhcpv4.OptionRouter)
			if !reply.YourIPAddr.IsUnspecified() || leases {
				t.Errorf("the offer gives out an address: %s", reply.Summary())
			}
		})
	}
}

func TestAnIPXEThatCannotGoOnIsLoadedOnlyOnce(t *testing.T) {
	s := newServer()
	s.URL = "https://192.0.2.2"
	withoutHTTPS := discover(1, iana.EFI_X86_64, featureHTTP, featureEFI)
	if file, _, err := s.bootFile(withoutHTTPS, uefiAMD64); !strings.HasSuffix(file, ".efi") {
		t.Fatalf("a card's own iPXE got %q, %v", file, err)
	}
	s.loaded.add(netboottest.MAC(1))
	file, _, err := s.bootFile(withoutHTTPS, uefiAMD64)
	if err == nil || !strings.Contains(err.Error(), "without HTTPS") {
		t.Errorf("our own iPXE got %q, %v", file, err)
	}
}

func TestTheSitesOwnDHCPIsLeftAlone(t *testing.T) {
	request := discover(1, iana.INTEL_X86PC)
	request.GatewayIPAddr = net.IPv4(198, 51, 100, 1)
	if _, to := newServer().offer(request, nil); to.String() != "198.51.100.1:67" {
		t.Errorf("the answer to a relay goes to %s", to)
	}
	request.UpdateOption(dhcpv4.OptMessageType(dhcpv4.MessageTypeRequest))
	if reply, _ := newServer().offer(request, nil); reply != nil {
		t.Error("a request for an address was answered")
	}
	request.UpdateOption(dhcpv4.OptClassIdentifier("udhcp 1.37"))
	if fromPXEClient(request) {
		t.Error("a running system was taken for firmware")
	}
}

func loopback(t *testing.T) *net.UDPConn {
	conn := must(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestUEFIFirmwareGetsIPXEOverTheWire(t *testing.T) {
	s := newServer()
	sockets := &Sockets{DHCP: loopback(t), BootServer: loopback(t), TFTP: loopback(t)}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- s.Serve(ctx, sockets) }()

	firmware := loopback(t)
	request := discover(1, iana.EFI_X86_64)
	request.UpdateOption(dhcpv4.OptMessageType(dhcpv4.MessageTypeRequest))
	whole := request.ToBytes()
	for _, broken := range [][]byte{{}, {0}, {0, 1}, whole[:100], whole[:245]} {
		must(firmware.WriteTo(broken, sockets.BootServer.LocalAddr()))
		must(firmware.WriteTo(broken, sockets.TFTP.LocalAddr()))
	}
	must(firmware.WriteTo(whole, sockets.BootServer.LocalAddr()))
	if err := firmware.SetReadDeadline(time.Now().Add(30 * time.Second)); err != nil {
		t.Fatal(err)
	}
	packet := make([]byte, maxPacket)
	reply := must(dhcpv4.FromBytes(packet[:must(firmware.Read(packet))]))
	if reply.MessageType() != dhcpv4.MessageTypeAck || reply.TransactionID != request.TransactionID {
		t.Fatal(reply.Summary())
	}

	client := must(tftp.NewClient(sockets.TFTP.LocalAddr().String()))
	for name, want := range map[string][]byte{
		reply.BootFileName:                s.Programs[uefiAMD64],
		"52-54-00-00-00-01/undionly.kpxe": s.Programs[bios],
		"52-54-00-00-00-09/undionly.kpxe": nil,
		"52-54-00-00-00-01/../pxe.go":     nil,
		"pxe.go":                          nil,
	} {
		var got bytes.Buffer
		transfer, err := client.Receive(name, "octet")
		if err == nil {
			must(transfer.WriteTo(&got))
		}
		if (err == nil) != (want != nil) || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: %d bytes, %v", name, got.Len(), err)
		}
	}
	if _, err := client.Send(reply.BootFileName, "octet"); err == nil {
		t.Error("an upload was accepted")
	}

	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

// uefiProgram returns the least that debug/pe reads.
func uefiProgram(machine uint16) []byte {
	return append(binary.LittleEndian.AppendUint16(nil, machine), make([]byte, 200)...)
}

func TestLoadProgramsGoesByContents(t *testing.T) {
	dir := t.TempDir()
	arm := uefiProgram(pe.IMAGE_FILE_MACHINE_ARM64)
	for name, contents := range map[string][]byte{"ipxe.efi": arm, "undionly.kpxe": []byte("bios")} {
		if err := os.WriteFile(filepath.Join(dir, name), contents, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	programs, warnings, err := LoadPrograms([]string{dir}, []string{"amd64", "arm64"})
	if err != nil || len(programs) != 2 || !bytes.Equal(programs[uefiARM64], arm) {
		t.Errorf("%d programs, %v", len(programs), err)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "amd64 UEFI") {
		t.Errorf("warnings: %q", warnings)
	}
	_, _, err = LoadPrograms([]string{t.TempDir()}, []string{"amd64"})
	if err == nil || !strings.Contains(err.Error(), "--ipxe-dir") {
		t.Errorf("an empty folder gave %v", err)
	}
}
