package cluster

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// The grammars of the names that end up in units, scripts and kernel lines.
// None admits white space, a quote, a $ or a %.
var (
	domainPattern     = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$`)
	labelPattern      = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$`)
	linkPattern       = regexp.MustCompile(`^\w[\w.-]{0,14}$`)
	modulePattern     = regexp.MustCompile(`^\w[\w-]*$`)
	sysctlPattern     = regexp.MustCompile(`^\w+([./][\w*-]+)+$`)
	flagPattern       = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	pathPattern       = regexp.MustCompile(`^(/[\w.:@+,=-]+)+$`)
	kernelArgPattern  = regexp.MustCompile(`^[\w.,:=/@+\[\]^-]+$`)
	noProxyPattern    = regexp.MustCompile(`^[\w.*:/\[\]-]+$`)
	urlPattern        = regexp.MustCompile(`^[\w.:/@~+%\[\]=,-]+$`)
	osVersionPattern  = regexp.MustCompile(`^\d+(\.\d+){2,3}$`)
	onlyDigitsAndDots = regexp.MustCompile(`^[\d.]+$`)
)

func normalDomain(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func isDomain(name string) bool { return len(name) <= 253 && domainPattern.MatchString(name) }

// isHost accepts an address or a name, but not a mistyped address such as 192.0.2.300.
func isHost(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.Zone() == "" || isDomain(host) && !onlyDigitsAndDots.MatchString(host)
}

func isLabelKey(key string) bool {
	if prefix, name, ok := strings.Cut(key, "/"); ok {
		return isDomain(prefix) && labelPattern.MatchString(name)
	}
	return labelPattern.MatchString(key)
}

func isLabelValue(value string) bool { return value == "" || labelPattern.MatchString(value) }

// isWebURL accepts an http or https URL with no credentials, query or fragment.
func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && urlPattern.MatchString(text) && u.User == nil &&
		(u.Scheme == "http" || u.Scheme == "https") && isHost(normalDomain(u.Hostname()))
}

// withoutCredentials hides all that stands before an @, so that a URL can be quoted in a message.
func withoutCredentials(text string) string {
	if i := strings.LastIndexByte(text, '@'); i >= 0 {
		return "..." + text[i:]
	}
	return text
}
