// Package redact finds the credentials that show by their form, whatever they are called.
package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands in the place of a secret.
const Hidden = "<hidden>"

// A Pattern finds one kind of secret.
type Pattern struct {
	*regexp.Regexp
	hints []string
}

// NewPattern takes an expression, and words in lower case of which each match holds one.
// Looking for those first is far faster than the expression.
func NewPattern(expression string, hints ...string) Pattern {
	return Pattern{Regexp: regexp.MustCompile(expression), hints: hints}
}

// MayMatch reports whether a text, given in lower case, is worth searching.
func (p Pattern) MayMatch(lower string) bool {
	return slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// Patterns find credentials in any text. The group of each is what is hidden.
var Patterns = []Pattern{
	// A private key, to its end or to the end of the text.
	NewPattern(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\r?\n)?(.+?)(?:\s*-----END |\s*\z)`, "private key"),
	// The same in base64, as in a kubeconfig: "-----BEGIN " and then PRI, RSA, EC, ENC or OPE.
	NewPattern(`(LS0tLS1CRUdJTiB(?:QUkl|SU0E|FQy|FTkN|PUEV)[\w+/=]*)`, "ls0tls1crudjtib"),
	// The user and password of a URL. A user alone is often a token.
	NewPattern(`://([^/\s"']+)@`, "://"),
	// The same with a slash in the password, which nobody has encoded. Digits before the slash are a port.
	NewPattern(`://([^/\s"':@\[]+:\d*[^\d/\s"'@][^/\s"'@]*/[^\s"'@]*)@`, "://"),
	// The signature of a presigned URL, or a token in a query.
	NewPattern(`(?i)[?&](?:[\w-]*(?:signature|credential|token|secret|password)|sig|key|jwt)=([^&\s"']+)`, "?", "&"),
	NewPattern(`\bBearer +([\w~+/.=-]+)`, "bearer "),
	// A JSON web token, a crypt(3) hash.
	NewPattern(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`, "eyj"),
	NewPattern(`(\$(?:1|2[abxy]|5|6|7|g?y|apr1|argon2\w+)\$[\w./$=,+]{12,})`, "$"),
}

// login finds USER:PASSWORD@HOST with no scheme, but not an image's NAME:TAG@sha256:DIGEST.
var login = regexp.MustCompile(`[\w-]:([^\s"'/<]+)@(sha256:)?`)

// Message returns a line for the user without the credentials that it quotes.
func Message(text string) string {
	hide := func(string, string) bool { return true }
	lower := strings.ToLower(text)
	for _, pattern := range Patterns {
		if pattern.MayMatch(lower) {
			text = Replace(text, pattern.Regexp, hide)
		}
	}
	return login.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasSuffix(found, "@sha256:") {
			return found
		}
		return Replace(found, login, hide)
	})
}

// Replace puts Hidden in the place of the pattern's first group, wherever hide agrees.
func Replace(text string, pattern *regexp.Regexp, hide func(before, secret string) bool) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[2], match[3]
		secret := text[start:end]
		if secret != Hidden && hide(text[:start], secret) {
			out.WriteString(text[done:start] + Hidden)
			done = end
		}
	}
	return out.String() + text[done:]
}
