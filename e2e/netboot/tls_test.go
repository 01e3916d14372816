//go:build full

package netboot_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// A stock iPXE takes the fingerprint of a root certificate from the DHCP answer
// that loaded it, which spares the test a build of its own.
func TestTheConfigArrivesOverTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t, standin.Flatcar)
	cert, key := rsaCertificate(t)
	fingerprint := strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(cert.Bytes)), " ", ":")
	s.dhcp(t, reserved, "--dhcp-option-force=encap:175,90,"+fingerprint)
	server := s.serve(t, "--proxy-dhcp", lab.Bridge,
		"--tls-cert", s.cluster.WriteFile(t, "cert.pem", pem.EncodeToMemory(cert)),
		"--tls-key", s.cluster.WriteFile(t, "key.pem", pem.EncodeToMemory(key)))

	if line := expectNode(t, s.powerOn(t, uefi, firstMAC)); strings.Contains(line, "ignition.config.url") {
		t.Errorf("the kernel line is %s", line)
	}
	if !strings.Contains(server.Log(), "https://"+address) {
		t.Error("the server did not speak TLS")
	}
}

// rsaCertificate returns a self-signed certificate of the only kind that Debian's iPXE reads.
func rsaCertificate(t *testing.T) (cert, key *pem.Block) {
	t.Helper()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: lab.Services},
		IPAddresses: []net.IP{net.ParseIP(lab.Services)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		t.Fatal(err)
	}
	return &pem.Block{Type: "CERTIFICATE", Bytes: der}, &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)}
}
