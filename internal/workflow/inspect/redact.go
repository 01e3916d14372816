package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
)

const hidden = redact.Hidden

// secretName matches the end of a name that is given a secret.
const secretName = `(?:password|passwd|passphrase|secret|token|\bauth|\bpsk|` +
	`(?:api|access|secret|private|preshared|certificate)[_-]?key|key-data)`

var secretNameHints = []string{"pass", "secret", "token", "auth", "psk", "key", "url-header"}

// secretPatterns find secrets in text that anyone on the machine may read. The group of each is what is hidden.
var secretPatterns = slices.Concat(redact.Patterns, []redact.Pattern{
	redact.NewPattern(`(?i)authorization["']?\s*[:=][ \t]*(?:\[\s*)?["']?([^"'\r\n]+)`, "authorization"),
	// A kubeadm bootstrap token.
	redact.NewPattern(`\b([a-z0-9]{6}\.[a-z0-9]{16})(?:[^\w.-]|\z)`, "."),
	// A quoted flag or variable, whose value may hold spaces, and the kubelet's flag for request headers.
	redact.NewPattern(`(?i)"[\w-]*(?:`+secretName+`|url-header)=((?:[^"/$<\\\r\n]|\\.|\$\$)(?:[^"\\\r\n]|\\.)*)"`,
		secretNameHints...),
	redact.NewPattern(`--manifest-url-header=([^\s"'<]+)`, "url-header"),
	// A value that is given to such a name. One that starts with / or $ only points at the secret.
	redact.NewPattern(`(?i)`+secretName+`["']?[ \t]*[:=][ \t]*`+plainValue, secretNameHints...),
	// The same as a pair of name and value, in JSON or on one line.
	redact.NewPattern(`(?i)\bname"?:[ \t]*"?[\w.-]*`+secretName+`"?,\s*"?value"?:[ \t]*`+plainValue,
		secretNameHints...),
	redact.NewPattern(`(?i)--(?:[a-z-]*-)?(?:password|token|secret)[ \t]+([^\s"'/$<\\-]\S*)`, secretNameHints...),
})

const plainValue = `("[^"/$<\r\n][^"\r\n]*"|'[^'/$<\r\n][^'\r\n]*'|[^\s"'/$<{\[|>][^\s"']*)`

// opaquePatterns find files whose secrets are encoded, out of reach of the patterns above.
var opaquePatterns = []redact.Pattern{
	// An Ignition config.
	redact.NewPattern(`"ignition"\s*:\s*\{`, "ignition"),
	// A Kubernetes Secret, in YAML and in JSON.
	redact.NewPattern(`(?m)^[ \t-]*kind:[ \t]*["']?Secret["']?[ \t\r]*$`, "secret"),
	redact.NewPattern(`"kind"\s*:\s*"Secret"`, "secret"),
}

func holdsEncodedSecrets(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(opaquePatterns, func(p redact.Pattern) bool {
		return p.MayMatch(lower) && p.MatchString(text)
	})
}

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
	e.secrets = slices.Clone(e.secrets)
	e.Contents = e.hideInContents()
	e.Notes = slices.Clone(e.Notes)
	for i, note := range e.Notes {
		e.Notes[i] = e.hideInNote(note)
	}
	e.Hidden = len(e.secrets) > 0
	return e
}

func (e *Entry) hideInContents() string {
	switch {
	case e.Contents == "":
		return ""
	case e.private:
		e.secrets = append(e.secrets, e.Contents)
		return "<hidden: not world-readable>\n"
	case e.IsBinary():
		return e.Contents
	case holdsEncodedSecrets(e.Contents):
		e.secrets = append(e.secrets, e.Contents)
		return "<hidden: holds encoded secrets>\n"
	}
	return e.hide(cmp.Or(e.masked, e.Contents))
}

func (e *Entry) hideInNote(note string) string {
	if !strings.HasPrefix(note, headerNote) {
		return e.hide(note)
	}
	name, secret, _ := strings.Cut(note, ": ")
	e.secrets = append(e.secrets, secret)
	return name + ": " + hidden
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
	word := strings.ToLower(strings.Trim(text, `"',`))
	return slices.Contains([]string{"true", "false", "yes", "no"}, word)
}
