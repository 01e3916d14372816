package plan

import (
	"embed"
	"fmt"
	"strings"
	"sync"
)

// Sources are the units and scripts that a concern keeps as files beside its code.
// In them @BIN@ stands for the system's writable bin directory.
type Sources struct {
	files embed.FS
	read  sync.Map
}

// Embedded wraps a concern's files.
func Embedded(files embed.FS) *Sources { return &Sources{files: files} }

// Text returns one file, as the plan's system needs it.
func (s *Sources) Text(p *Plan, name string) string {
	key := [2]string{name, p.OS.BinDir}
	if text, ok := s.read.Load(key); ok {
		return text.(string)
	}
	data, err := s.files.ReadFile(name)
	if err != nil {
		panic(err) // a name in the source code that every build of that concern reads
	}
	text := strings.ReplaceAll(string(data), "@BIN@", p.OS.BinDir)
	s.read.Store(key, text)
	return text
}

// Unit adds the unit in the file of that name.
func (s *Sources) Unit(p *Plan, name string) *Item { return p.Unit(name, s.Text(p, name)) }

// Script adds the program in the file NAME.sh, as NAME.
func (s *Sources) Script(p *Plan, name string) *Item { return p.Script(name, s.Text(p, name+".sh")) }

// Fill returns one file with its marks, such as @IMAGE@, replaced. It takes marks and values in turn.
// Only the file's own text is searched for marks, never a value.
func (s *Sources) Fill(p *Plan, name string, marksAndValues ...string) string {
	return strings.NewReplacer(marksAndValues...).Replace(s.Text(p, name))
}

var envEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")

// Env writes an environment file from names and values in turn. systemd and a
// shell both read each value back as the same text.
func Env(pairs ...string) string {
	var out strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		out.WriteString(pairs[i] + `="` + envEscaper.Replace(pairs[i+1]) + "\"\n")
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
