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
	dnsLabelPattern   = regexp.MustCompile(`^[a-z0-9]+(-+[a-z0-9]+)*$`)
	labelPattern      = regexp.MustCompile(`^[A-Za-z0-9]+([_.-]+[A-Za-z0-9]+)*$`)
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

func isDomain(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if len(label) > 63 || !dnsLabelPattern.MatchString(label) {
			return false
		}
	}
	return len(name) <= 253
}

// isHost accepts an address or a name, but not a mistyped address such as 192.0.2.300.
func isHost(host string) bool {
	addr, err := netip.ParseAddr(host)
	if err == nil {
		return addr.Zone() == ""
	}
	return isHostName(host)
}

func isHostName(name string) bool {
	return isDomain(name) && !onlyDigitsAndDots.MatchString(name)
}

func isLabelKey(key string) bool {
	if prefix, name, ok := strings.Cut(key, "/"); ok {
		return isDomain(prefix) && isLabelName(name)
	}
	return isLabelName(key)
}

func isLabelValue(value string) bool { return value == "" || isLabelName(value) }

func isLabelName(name string) bool { return len(name) <= 63 && labelPattern.MatchString(name) }

// isWebURL accepts an http or https URL with no credentials, query or fragment.
func isWebURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.User != nil || !urlPattern.MatchString(text) {
		return false
	}
	return (u.Scheme == "http" || u.Scheme == "https") && isHost(normalDomain(u.Hostname()))
}

// withoutCredentials hides all that stands before an @, so that a URL can be quoted in a message.
func withoutCredentials(text string) string {
	if i := strings.LastIndexByte(text, '@'); i >= 0 {
		return "..." + text[i:]
	}
	return text
}
