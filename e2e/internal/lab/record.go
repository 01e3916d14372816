package lab

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// systemPorts belong to the operating system: sshd, and the clients of DHCP, mDNS and LLMNR.
var systemPorts = []string{"22/tcp", "68/udp", "546/udp", "5353/udp", "5355/tcp", "5355/udp"}

// CheckRecord holds what a running node says of itself in /etc/parbake/node.json against the node.
// Each path must exist, and the node must listen on the ports that the record lists, and on no other.
// It returns the record's images.
func (s *Shell) CheckRecord(tb testing.TB) []string {
	tb.Helper()
	var record struct {
		Paths         map[string]string
		Images, Ports []string
	}
	if err := json.Unmarshal([]byte(s.Run(tb, "cat /etc/parbake/node.json")), &record); err != nil {
		tb.Fatal(err)
	}
	if len(record.Paths) == 0 {
		tb.Errorf("the record of %s has no path", s.name)
	}
	paths := strings.Join(slices.Sorted(maps.Keys(record.Paths)), "\n")
	s.Run(tb, "xargs --delimiter='\\n' ls --directory <<'END'\n"+paths+"\nEND")

	// Nothing listens on a NodePort: kube-proxy redirects its packets.
	declared := slices.DeleteFunc(record.Ports, func(port string) bool { return strings.Contains(port, "-") })
	slices.Sort(declared)
	if listening := s.listeningPorts(tb); !slices.Equal(listening, declared) {
		tb.Errorf("%s listens on %v, and its record lists %v", s.name, listening, declared)
	}
	return record.Images
}

// listeningPorts returns those that other machines can reach, less the system's own, sorted.
func (s *Shell) listeningPorts(tb testing.TB) (ports []string) {
	for line := range strings.Lines(s.Run(tb, "ss --listening --numeric --tcp --udp --no-header")) {
		fields := strings.Fields(line)
		protocol, local := fields[0], fields[4]
		cut := strings.LastIndexByte(local, ':')
		host, _, _ := strings.Cut(local[:cut], "%")
		address, _ := netip.ParseAddr(strings.Trim(host, "[]"))
		port := local[cut+1:] + "/" + protocol
		if !address.IsLoopback() && !slices.Contains(systemPorts, port) {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
