package inventory

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

var (
	sectionLine = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine   = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
)

// iniReader reads one INI file. Its messages point at a word and do not quote
// it: the stray half of an unquoted password is a common fault.
type iniReader struct {
	inv     *Inventory
	group   *Group
	section string

	// A group may be used before its own section, but must have one in the end.
	undeclared map[string]error
	used       []string
}

func (inv *Inventory) readINI(file, text string) error {
	r := iniReader{inv: inv, group: inv.groups["ungrouped"], undeclared: map[string]error{}}
	pos := diag.Position{File: file}
	for line := range strings.Lines(text) {
		trimmed := strings.TrimLeftFunc(line, unicode.IsSpace)
		pos.Line++
		pos.Column = len(line) - len(trimmed) + 1
		if err := r.line(strings.TrimSpace(trimmed), pos); err != nil {
			return err
		}
	}
	for _, name := range r.used {
		if err := r.undeclared[name]; err != nil {
			return err
		}
	}
	return nil
}

func (r *iniReader) line(line string, pos diag.Position) error {
	if line == "" || line[0] == '#' || line[0] == ';' {
		return nil
	}
	if code, _, _ := strings.Cut(line, "#"); !utf8.ValidString(code) {
		at, cause, _ := yamldoc.BadCharacter(pos.File, []byte(code))
		pos.Column += at.Column - 1
		return errorAt(pos, "%s", cause)
	}
	if line[0] == '[' {
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			return r.startSection(m[1], m[2], pos)
		}
		if strings.HasSuffix(line, "]") {
			return errorAt(pos, "a section is written [group], [group:children] or [group:vars], with no spaces")
		}
	}
	switch r.section {
	case "vars":
		name, value, found := strings.Cut(line, "=")
		if !found {
			return errorAt(pos, "expected name=value in [%s:vars]", r.group.Name)
		}
		return r.inv.setGroupVar(r.group, iniVar(strings.TrimSpace(name), strings.TrimSpace(value), pos))
	case "children":
		m := childLine.FindStringSubmatch(line)
		if m == nil {
			return errorAt(pos, "expected the name of one group in [%s:children]", r.group.Name)
		}
		r.group.addChild(r.use(m[1], pos), pos)
		return nil
	}
	return r.hostLine(line, pos)
}

func (r *iniReader) startSection(name, kind string, pos diag.Position) error {
	switch r.section = kind; kind {
	case "vars":
		r.group = r.use(name, pos)
	case "", "hosts", "children":
		r.group = r.inv.addGroup(name, pos)
		delete(r.undeclared, name)
	default:
		return errorAt(pos, "[%s:%s] is not a kind of section; use :children or :vars", name, kind)
	}
	return nil
}

func (r *iniReader) use(name string, pos diag.Position) *Group {
	if r.inv.groups[name] == nil {
		r.undeclared[name] = errorAt(pos, "there is no group %s; add a section [%s], even an empty one", name, name)
		r.used = append(r.used, name)
	}
	return r.inv.addGroup(name, pos)
}

func (r *iniReader) hostLine(line string, pos diag.Position) error {
	words, err := splitWords(line, pos)
	if err != nil {
		return err
	}
	pattern := words[0].text
	if strings.HasSuffix(pattern, ":") || pattern == "---" {
		return errorAt(pos, "expected a host, but this line looks like YAML and the file began as INI")
	}
	if strings.Contains(pattern, "=") {
		return errorAt(pos,
			"expected a host before this variable; variables of the group go under [%s:vars]", r.group.Name)
	}
	vars := make([]*Var, 0, len(words)-1)
	for _, w := range words[1:] {
		name, value, found := strings.Cut(w.text, "=")
		if !found {
			return errorAt(w.pos, "expected name=value after the host; quote a value that holds spaces")
		}
		vars = append(vars, iniVar(name, value, w.pos))
	}
	return r.inv.addHosts(r.group, pattern, pos, vars)
}

// iniVar types a value as Ansible does: a Python literal if it is one, or else text.
func iniVar(name, text string, pos diag.Position) *Var {
	value, ok := python.Literal(text)
	if !ok {
		value = text
	}
	return &Var{Name: name, Value: value, Pos: pos}
}

type word struct {
	text string
	pos  diag.Position
}

// splitWords splits a host line as Python's shlex does. Unlike in a shell, an
// unquoted # ends the line even in the middle of a word.
func splitWords(line string, pos diag.Position) ([]word, error) {
	var words []word
	for i := 0; i < len(line) && line[i] != '#'; {
		if line[i] == ' ' || line[i] == '\t' {
			i++
			continue
		}
		start := pos
		start.Column += i
		text, length, ok := scanWord(line[i:])
		if !ok {
			return nil, errorAt(start, "a quote is never closed, or the line ends in a backslash")
		}
		words = append(words, word{text, start})
		i += length
	}
	return words, nil
}

func scanWord(line string) (text string, length int, ok bool) {
	var out []byte
	var quote byte
	for ; length < len(line); length++ {
		c := line[length]
		switch {
		case quote == 0 && (c == ' ' || c == '\t' || c == '#'):
			return string(out), length, true
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			length++
			if length == len(line) {
				return "", 0, false
			}
			if quote == '"' && line[length] != '"' && line[length] != '\\' {
				out = append(out, c)
			}
			out = append(out, line[length])
		default:
			out = append(out, c)
		}
	}
	return string(out), length, quote == 0
}
