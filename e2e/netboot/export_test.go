package netboot_test

import (
	"encoding/json"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// ipxeTree serves the output of export ipxe from a plain web server, and returns its folder.
func (s *site) ipxeTree(t *testing.T) string {
	t.Helper()
	tree := s.export(t, "ipxe")
	s.Serve(t, address, nil, http.FileServer(http.Dir(tree)))
	return tree
}

func (s *site) matchbox(t *testing.T) {
	t.Helper()
	data := s.export(t, "matchbox")
	matchbox := s.Start(t, "matchbox", "-address", address, "-data-path", data, "-assets-path", data+"/assets")
	matchbox.AwaitLog(t, time.Minute, "Starting matchbox HTTP server")
	lab.Eventually(t, time.Minute, func() error {
		conn, err := s.DialContext(t.Context(), "tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
}

func TestMatchboxServesWhatBuildWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.FCOS, "host: {kernelArguments: null}", "pools: [{name: spot}]")
	s.matchbox(t)
	s.cluster.Run(t, "build", parbake.File, "-o", "out")
	built, err := os.ReadFile(s.path("out/w1.ign"))
	if err != nil {
		t.Fatal(err)
	}

	for _, mac := range []string{firstMAC, "52-54-00-00-00-2A"} {
		script := s.get(t, serverURL+"/ipxe?mac="+mac, http.StatusOK)
		for _, file := range []string{`kernel (\S+)`, `initrd (\S+)`, `rootfs_url=(\S+)`} {
			s.get(t, find(t, file, script), http.StatusOK)
		}
		// Matchbox answers 200 with an empty config if it cannot parse ours.
		url := strings.ReplaceAll(find(t, `ignition\.config\.url=(\S+)`, script), "${mac:hexhyp}", mac)
		if served := s.get(t, url, http.StatusOK); !reflect.DeepEqual(meaning(t, []byte(served)), meaning(t, built)) {
			t.Errorf("Matchbox served\n%s\nand build wrote\n%s", served, built)
		}
	}
	// No MAC, an unknown one, and that of cp1, which holds the authorities' keys.
	for _, query := range []string{"", "?mac=" + unknownMAC, "?mac=52:54:00:00:00:11"} {
		s.get(t, serverURL+"/ipxe"+query, http.StatusNotFound)
		s.get(t, serverURL+"/ignition"+query, http.StatusNotFound)
	}
}

// meaning decodes a config without the empty objects that Matchbox adds when it encodes one again.
func meaning(t *testing.T, config []byte) any {
	t.Helper()
	var decoded any
	if err := json.Unmarshal(config, &decoded); err != nil {
		t.Fatal(err)
	}
	return prune(decoded)
}

func prune(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = prune(value[i])
		}
	case map[string]any:
		for key := range value {
			if value[key] = prune(value[key]); value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}

// The exported dnsmasq.conf alone gives the machine its address, iPXE and the entry script.
func TestTheIPXETreeBootsTheNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.FCOS)
	s.dhcp(t, "--conf-file="+s.ipxeTree(t)+"/dnsmasq.conf", "--enable-tftp", "--tftp-root=/usr/lib/ipxe")
	expectNode(t, s.powerOn(t, uefi, firstMAC))
}
