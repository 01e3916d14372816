package netboot

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// A URL is the address of a folder on a web server, without a final slash.
// It holds nothing that a boot loader, a kernel or dnsmasq reads as syntax.
type URL string

var notInURL = regexp.MustCompile(`[^A-Za-z0-9._~:/%\[\]-]`)

// ParseURL checks an address that machines will be sent to.
func ParseURL(text string) (URL, error) {
	if strings.Contains(text, "@") {
		// Not quoted, since it may hold a password.
		return "", errors.New("the address must hold no user or password: " +
			"it goes on the kernel line, which every process can read")
	}
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return "", fmt.Errorf("%q is not an address like http://192.0.2.2:8080", text)
	}
	if bad := notInURL.FindString(text); bad != "" {
		return "", fmt.Errorf("%q holds %q, which boot loaders would misread", text, bad)
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil && ip.IsUnspecified() {
		return "", fmt.Errorf("no machine can reach %q: name one of the server's addresses", text)
	}
	return URL(strings.TrimRight(u.String(), "/")), nil
}

// Join returns the address of a file below u.
func (u URL) Join(name string) string { return string(u) + "/" + name }

// Dir returns the address of a folder below u.
func (u URL) Dir(name string) URL { return URL(u.Join(name)) }

// TLS reports whether u is an https address.
func (u URL) TLS() bool { return strings.HasPrefix(string(u), "https:") }

// Host returns the name or address in u, without the port.
func (u URL) Host() string {
	parsed, err := url.Parse(string(u))
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
