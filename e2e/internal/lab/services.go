package lab

import (
	"crypto/tls"
	_ "embed"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
)

// MirrorURL is the value for artifacts.mirror once ServeMirror has been called.
const MirrorURL = "http://" + Services + ":8080/artifacts"

//go:embed pack-mirror
var packMirrorScript string

// MirrorDir returns the folder that ServeMirror serves, laid out as HOST/PATH of each publisher.
func MirrorDir(tb testing.TB) string {
	tb.Helper()
	return cache.Derive(tb, "mirror", []string{packMirrorScript}, func(dir string) {
		cache.Script(tb, dir, packMirrorScript)
	})
}

// ServeMirror serves etcd, flanneld, Kubernetes, crictl and the CNI plugins at MirrorURL.
func (n *Network) ServeMirror(tb testing.TB) *Server {
	tb.Helper()
	return n.Serve(tb, Services+":8080", nil, http.StripPrefix("/artifacts", http.FileServer(http.Dir(MirrorDir(tb)))))
}

// ServeDNS runs dnsmasq at Nameserver, with no upstream. It knows outside.example as the address Services.
// The options are dnsmasq's own: pass DHCP(...) to make it a DHCP server too.
func (n *Network) ServeDNS(tb testing.TB, options ...string) *Process {
	tb.Helper()
	dnsmasq := n.Start(tb, "dnsmasq", append([]string{
		"--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--leasefile-ro", "--log-queries",
		"--local=/#/", "--host-record=outside.example," + Services,
	}, options...)...)
	dnsmasq.AwaitLog(tb, 10*time.Second, "started")
	return dnsmasq
}

// DHCP returns options for ServeDNS. Leases maps a MAC to its address; others get one from 192.0.2.100 on.
func DHCP(leases map[string]string) []string {
	options := []string{
		"--dhcp-range=192.0.2.100,192.0.2.199,255.255.255.0", "--dhcp-authoritative", "--no-ping",
		"--dhcp-option=option:router," + Gateway, "--dhcp-option=option:dns-server," + Nameserver,
	}
	for mac, address := range leases {
		options = append(options, "--dhcp-host="+mac+","+address)
	}
	return options
}

// A Server is an HTTP server on the service host.
type Server struct {
	// URL is its scheme and address.
	URL string

	mu       sync.Mutex
	requests []Request
}

// A Request is one that a Server has received.
type Request struct {
	From netip.Addr
	Path string
}

// Serve runs an HTTP server on the service host until the test ends. With a certificate it speaks TLS.
func (n *Network) Serve(tb testing.TB, address string, certificate *tls.Certificate, handler http.Handler) *Server {
	tb.Helper()
	s := new(Server)
	server := &httptest.Server{Listener: n.Listen(tb, address), Config: &http.Server{
		ErrorLog: log.New(tb.Output(), address+": ", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			s.requests = append(s.requests, Request{netip.MustParseAddrPort(r.RemoteAddr).Addr(), r.URL.Path})
			s.mu.Unlock()
			handler.ServeHTTP(w, r)
		}),
	}}
	if certificate == nil {
		server.Start()
	} else {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
		server.StartTLS()
	}
	// Not server.Close, which would wait for downloads by machines that have lost power.
	tb.Cleanup(func() { server.Config.Close() })
	s.URL = server.URL
	return s
}

// Requests returns those received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
