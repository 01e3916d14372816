// Package envfile writes environment files that systemd and a shell read alike, and reads them back.
package envfile

import "strings"

var (
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
)

// Line sets one variable.
func Line(name, value string) string {
	return name + `="` + escaper.Replace(value) + "\"\n"
}

// Parse reads the lines that Line writes, and skips all others.
func Parse(text string) map[string]string {
	env := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		name, rest, opened := strings.Cut(line, `="`)
		value, closed := strings.CutSuffix(rest, `"`)
		if opened && closed {
			env[name] = unescaper.Replace(value)
		}
	}
	return env
}
