package inspect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const hidden = "<hidden>"

// secretPatterns find secrets in text that anyone on the machine may read. The group of each is what is hidden.
var secretPatterns = []*regexp.Regexp{
	// A private key, to its end or to the end of the text.
	regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\r?\n)?(.+?)(?:\s*-----END |\s*\z)`),
	// The user and password of a URL. A user alone is often a token.
	regexp.MustCompile(`://([^/\s"']+)@`),
	regexp.MustCompile(`(?i)authorization["']?\s*[:=][ \t]*["']?([^"'\r\n]+)`),
	// The signature of a presigned URL.
	regexp.MustCompile(`(?i)[?&](?:[\w-]*(?:signature|credential)|sig|key)=([^&\s"']+)`),
	// A kubeadm bootstrap token, a JSON web token, a crypt(3) hash.
	regexp.MustCompile(`\b([a-z0-9]{6}\.[a-z0-9]{16})(?:[^\w.-]|\z)`),
	regexp.MustCompile(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
	regexp.MustCompile(`(\$(?:1|2[abxy]|5|6|7|g?y|apr1|argon2\w+)\$[\w./$=,+]{12,})`),
	// A value that is given to a telling name. One that starts with / or $ only points at the secret.
	regexp.MustCompile(`(?i)(?:password|passwd|passphrase|secret|token|\bauth|\bpsk|(?:api|access|secret|private|preshared|certificate)[_-]?key|key-data)["']?[ \t]*[:=][ \t]*` +
		`("[^"/$<\r\n][^"\r\n]*"|'[^'/$<\r\n][^'\r\n]*'|[^\s"'/$<{\[|>][^\s"']*)`),
	regexp.MustCompile(`(?i)--(?:[a-z-]*-)?(?:password|token)[ \t]+([^\s"'/$<\\-]\S*)`),
}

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
	for _, pattern := range secretPatterns {
		var out strings.Builder
		done := 0
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if secret := text[match[2]:match[3]]; !isSwitch(secret) && !strings.HasSuffix(text[:match[2]], etcdToken) {
				e.secrets = append(e.secrets, secret)
				out.WriteString(text[done:match[2]] + hidden)
				done = match[3]
			}
		}
		text = out.String() + text[done:]
	}
	return text
}

// etcdToken is only a cluster's name.
const etcdToken = "ETCD_INITIAL_CLUSTER_TOKEN="

// isSwitch spares settings such as automountServiceAccountToken: false.
func isSwitch(text string) bool {
	return slices.Contains([]string{"true", "false", "yes", "no"}, strings.ToLower(strings.Trim(text, `"',`)))
}
