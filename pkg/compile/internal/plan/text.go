package plan

import (
	"embed"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/parbake/parbake/internal/part/envfile"
	"github.com/parbake/parbake/internal/part/platform"
)

// Sources are the units and scripts that a concern keeps as files beside its code.
// In them @BIN@ stands for the system's writable bin directory.
type Sources struct {
	texts map[source]string
}

type source struct{ name, binDir string }

// unitComment stays in the source tree, since a config must fit a cloud's user-data.
var unitComment = regexp.MustCompile(`(?m)^# .*\n`)

// Embedded reads a concern's files.
func Embedded(files embed.FS) *Sources {
	s := &Sources{texts: map[source]string{}}
	entries, _ := files.ReadDir(".") // embedded files are always there
	for _, entry := range entries {
		data, _ := files.ReadFile(entry.Name())
		text := string(data)
		switch path.Ext(entry.Name()) {
		case ".sh", ".jq":
			text = withoutComments(text)
		case ".service":
			text = unitComment.ReplaceAllString(text, "")
		}
		for _, system := range platform.All {
			s.texts[source{entry.Name(), system.BinDir}] = strings.ReplaceAll(text, "@BIN@", system.BinDir)
		}
	}
	return s
}

// Text returns one file, as the plan's system needs it.
func (s *Sources) Text(p *Plan, name string) string {
	text, ok := s.texts[source{name, p.OS.BinDir}]
	if !ok {
		panic("no embedded file " + name) // a name in the source code, which every test of that concern reads
	}
	return text
}

// Unit adds the unit in the file of that name.
func (s *Sources) Unit(p *Plan, name string) *Item { return p.Unit(name, s.Text(p, name)) }

// Script adds the program in the file NAME.sh, as NAME. Its comments stay in the source tree, since a
// config must fit a cloud's user-data. Only the usage goes along, and each line keeps its number.
func (s *Sources) Script(p *Plan, name string) *Item { return p.Script(name, s.Text(p, name+".sh")) }

func withoutComments(script string) string {
	var out strings.Builder
	for line := range strings.Lines(script) {
		if text := strings.TrimSpace(line); strings.HasPrefix(text, "# ") && !strings.HasPrefix(text, "# Usage") {
			line = "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// Fill returns one file with its marks, such as @IMAGE@, replaced. It takes marks and values in turn.
// Only the file's own text is searched for marks, never a value.
func (s *Sources) Fill(p *Plan, name string, marksAndValues ...string) string {
	return fill(s.Text(p, name), marksAndValues)
}

// fill is what a strings.Replacer does, without the tables that make one dear to set up for a single use.
func fill(text string, marksAndValues []string) string {
	if len(marksAndValues) == 0 {
		return text
	}
	parts := strings.Split(text, marksAndValues[0])
	for i, part := range parts {
		parts[i] = fill(part, marksAndValues[2:])
	}
	return strings.Join(parts, marksAndValues[1])
}

// Env writes an environment file from names and values in turn. systemd and a
// shell both read each value back as the same text.
func Env(pairs ...string) string {
	var out strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		out.WriteString(envfile.Line(pairs[i], pairs[i+1]))
	}
	return out.String()
}

// Flag writes a switch as a value for Env. A script tests it with [[ $NAME ]].
func Flag(set bool) string {
	if set {
		return "yes"
	}
	return ""
}

var argumentEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `$$`, `%`, `%%`)

// Argument writes text as one word of a unit's Exec line, in which nothing is expanded.
func Argument(text string) string {
	escaped := argumentEscaper.Replace(text)
	if escaped != text || strings.ContainsAny(text, " ';") || text == "" {
		return `"` + escaped + `"`
	}
	return text
}

// Join writes values with a separator between them.
func Join[T fmt.Stringer](values []T, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String()
	}
	return strings.Join(texts, separator)
}
