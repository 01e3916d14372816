package fleetdiff

import "strings"

var envUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")

// parseEnv reads an environment file as parbake writes it, with one NAME="VALUE" on each line.
func parseEnv(text string) map[string]string {
	env := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		name, rest, opened := strings.Cut(line, `="`)
		value, closed := strings.CutSuffix(rest, `"`)
		if opened && closed {
			env[name] = envUnescaper.Replace(value)
		}
	}
	return env
}
