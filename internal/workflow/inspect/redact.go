package inspect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
)

const hidden = redact.Hidden

// tellingName matches the end of a name that is given a secret.
const tellingName = `(?:password|passwd|passphrase|secret|token|\bauth|\bpsk|` +
	`(?:api|access|secret|private|preshared|certificate)[_-]?key|key-data)`

var tellingHints = []string{"pass", "secret", "token", "auth", "psk", "key", "url-header"}

// secretPatterns find secrets in text that anyone on the machine may read. The group of each is what is hidden.
var secretPatterns = slices.Concat(redact.Patterns, []redact.Pattern{
	redact.NewPattern(`(?i)authorization["']?\s*[:=][ \t]*(?:\[\s*)?["']?([^"'\r\n]+)`, "authorization"),
	// A kubeadm bootstrap token.
	redact.NewPattern(`\b([a-z0-9]{6}\.[a-z0-9]{16})(?:[^\w.-]|\z)`, "."),
	// A quoted flag or variable, whose value may hold spaces, and the kubelet's flag for request headers.
	redact.NewPattern(`(?i)"[\w-]*(?:`+tellingName+`|url-header)=((?:[^"/$<\\\r\n]|\\.|\$\$)(?:[^"\\\r\n]|\\.)*)"`,
		tellingHints...),
	redact.NewPattern(`--manifest-url-header=([^\s"'<]+)`, "url-header"),
	// A value that is given to a telling name. One that starts with / or $ only points at the secret.
	redact.NewPattern(`(?i)`+tellingName+`["']?[ \t]*[:=][ \t]*`+plainValue, tellingHints...),
	// The same as a pair of name and value, in JSON or on one line.
	redact.NewPattern(`(?i)\bname"?:[ \t]*"?[\w.-]*`+tellingName+`"?,\s*"?value"?:[ \t]*`+plainValue,
		tellingHints...),
	redact.NewPattern(`(?i)--(?:[a-z-]*-)?(?:password|token|secret)[ \t]+([^\s"'/$<\\-]\S*)`, tellingHints...),
})

const plainValue = `("[^"/$<\r\n][^"\r\n]*"|'[^'/$<\r\n][^'\r\n]*'|[^\s"'/$<{\[|>][^\s"']*)`

// opaquePattern finds files whose secrets are encoded, out of reach of the patterns above:
// an Ignition config, and a Kubernetes Secret.
var opaquePattern = regexp.MustCompile(`(?m)"ignition"\s*:\s*\{|^[ \t-]*kind:[ \t]*["']?Secret["']?[ \t\r]*$|"kind"\s*:\s*"Secret"`)

// Redacted returns the config with every entry redacted.
func (c Config) Redacted() Config {
	redacted := make(Config, len(c))
	for i, e := range c {
		redacted[i] = e.Redacted()
	}
	return redacted
}

// Redacted returns the entry without keys, tokens, password hashes and credentials.
// Of a file that is not world-readable it keeps no contents at all.
func (e Entry) Redacted() Entry {
	e.secrets, e.Notes = slices.Clone(e.secrets), slices.Clone(e.Notes)
	switch {
	case e.Contents == "":
	case e.private:
		e.secrets, e.Contents = append(e.secrets, e.Contents), "<hidden: not world-readable>\n"
	case e.IsBinary():
	case opaquePattern.MatchString(e.Contents):
		e.secrets, e.Contents = append(e.secrets, e.Contents), "<hidden: holds encoded secrets>\n"
	default:
		e.Contents = e.hide(cmp.Or(e.masked, e.Contents))
	}
	for i, note := range e.Notes {
		if name, secret, _ := strings.Cut(note, ": "); strings.HasPrefix(note, headerNote) {
			e.secrets, e.Notes[i] = append(e.secrets, secret), name+": "+hidden
		} else {
			e.Notes[i] = e.hide(note)
		}
	}
	e.Hidden = len(e.secrets) > 0
	return e
}

// hide returns text without its secrets, which it adds to the entry's.
func (e *Entry) hide(text string) string {
	lower := strings.ToLower(text)
	text = e.hideYAMLValues(text, lower)
	for _, pattern := range secretPatterns {
		if !pattern.MayMatch(lower) {
			continue
		}
		text = redact.Replace(text, pattern.Regexp, func(before, secret string) bool {
			if isSwitch(secret) || strings.HasSuffix(before, etcdToken) {
				return false
			}
			e.secrets = append(e.secrets, secret)
			return true
		})
	}
	return text
}

// etcdToken is only a cluster's name.
const etcdToken = "ETCD_INITIAL_CLUSTER_TOKEN="

// isSwitch spares settings such as automountServiceAccountToken: false.
func isSwitch(text string) bool {
	return slices.Contains([]string{"true", "false", "yes", "no"}, strings.ToLower(strings.Trim(text, `"',`)))
}
