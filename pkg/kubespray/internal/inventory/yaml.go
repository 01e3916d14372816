package inventory

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

var (
	yamlError  = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	anchorName = regexp.MustCompile(`anchor '(.*)' `)
)

// yamlFile turns the nodes of one file into values.
type yamlFile struct {
	name   string
	budget int // nodes left to visit; aliases make that more than the file holds
}

// entry is one key of a mapping.
type entry struct {
	key   string
	pos   diag.Position
	value *yaml.Node
}

// parseYAML returns the keys at the top of a file, which may be empty.
func parseYAML(name, text string) (*yamlFile, []entry, error) {
	f := &yamlFile{name: name, budget: len(text) + maxValueSize/4}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var top []entry
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f, top, nil
		} else if err != nil {
			return nil, nil, syntaxError(name, text, err)
		}
		entries, err := f.entries(document.Content[0], "the file", 0)
		if err != nil {
			return nil, nil, err
		}
		if top != nil && entries != nil {
			return nil, nil, errorAt(entries[0].pos,
				"a second YAML document starts here, and Ansible reads only files with one; remove the ---")
		}
		top = append(top, entries...)
	}
}

func syntaxError(name, text string, err error) error {
	if at, cause, found := yamldoc.BadCharacter(name, []byte(text)); found {
		return errorAt(at, "not valid YAML: %s", cause)
	}
	pos := diag.Position{File: name, Line: 1}
	message := err.Error()
	if m := yamlError.FindStringSubmatch(message); m != nil {
		line, _ := strconv.Atoi(m[1]) // the library leaves out line 1
		pos.Line = max(line, 1)
		message = m[2]
	}
	// The name of an unknown anchor is often a password that starts with *.
	if m := anchorName.FindStringSubmatch(message); m != nil {
		before, _, _ := strings.Cut(text, "*"+m[1])
		pos.Line = strings.Count(before, "\n") + 1
		message = "a value starts with * but names no anchor; quote it"
	}
	// Two causes are invisible in an editor. The library may point at the line after.
	lines := strings.Split(text, "\n")
	for _, line := range lines[min(max(pos.Line-2, 0), len(lines)):min(pos.Line, len(lines))] {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			return errorAt(pos, "not valid YAML: a line is indented with a tab; use spaces")
		}
		if strings.ContainsRune(line, '\u00a0') {
			return errorAt(pos, "not valid YAML: there is a no-break space on this line or the one before; retype it")
		}
	}
	return errorAt(pos, "not valid YAML: %s", message)
}

func (f *yamlFile) pos(n *yaml.Node) diag.Position {
	return diag.Position{File: f.name, Line: n.Line, Column: n.Column}
}

// visit follows an alias, and charges the node to the file's limits.
func (f *yamlFile) visit(n *yaml.Node, depth int) (*yaml.Node, error) {
	if f.budget--; f.budget < 0 {
		return nil, errorAt(f.pos(n), "YAML aliases expand to far more than the file holds")
	}
	if depth > maxValueDepth {
		return nil, errorAt(f.pos(n), "YAML is nested more than %d deep", maxValueDepth)
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias, nil
	}
	return n, nil
}

// entries lists a mapping with its << merges resolved. Of two equal keys the
// later wins, in the place of the earlier.
func (f *yamlFile) entries(n *yaml.Node, what string, depth int) ([]entry, error) {
	n, err := f.visit(n, depth)
	if err != nil || n.Tag == "!!null" || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		return nil, err
	}
	if n.Kind != yaml.MappingNode {
		return nil, errorAt(f.pos(n), "%s must be a mapping (name: value)", what)
	}
	f.budget -= len(n.Content) / 2
	var merged, own []entry
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch {
		case key.Tag == "!!merge":
			sources := []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				sources = value.Content
			}
			for _, source := range sources {
				more, err := f.entries(source, "what << merges", depth+1)
				if err != nil {
					return nil, err
				}
				merged = append(more, merged...)
			}
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(f.pos(n), "a key must be plain text; a value that starts with {{ needs quotes")
		default:
			own = append(own, entry{key.Value, f.pos(key), value})
		}
	}
	return lastWins(append(merged, own...)), nil
}

func lastWins(entries []entry) []entry {
	index := make(map[string]int, len(entries))
	unique := entries[:0]
	for _, e := range entries {
		if i, ok := index[e.key]; ok {
			unique[i] = e
			continue
		}
		index[e.key] = len(unique)
		unique = append(unique, e)
	}
	return unique
}

func (f *yamlFile) vars(entries []entry) ([]*Var, error) {
	vars := make([]*Var, len(entries))
	for i, e := range entries {
		value, err := f.value(e.value, 0)
		if err != nil {
			return nil, err
		}
		if python.Size(value, maxValueSize) > maxValueSize {
			return nil, errorAt(e.pos, "%s is larger than %d MiB", e.key, maxValueSize>>20)
		}
		vars[i] = &Var{Name: e.key, Value: value, Pos: e.pos}
	}
	return vars, nil
}

func (f *yamlFile) value(n *yaml.Node, depth int) (any, error) {
	n, err := f.visit(n, depth)
	if err != nil {
		return nil, err
	}
	switch n.Kind {
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			if list[i], err = f.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case yaml.MappingNode:
		entries, err := f.entries(n, "the value", depth)
		if err != nil {
			return nil, err
		}
		dict := &python.Dict{}
		for _, e := range entries {
			value, err := f.value(e.value, depth+1)
			if err != nil {
				return nil, err
			}
			dict.Set(e.key, value)
		}
		return dict, nil
	}
	switch {
	case n.Tag == "!vault" || n.Tag == "!vault-encrypted":
		return python.Vault{}, nil
	case n.Tag == "!unsafe":
		return python.Unsafe(n.Value), nil
	case !strings.HasPrefix(n.Tag, "!!"):
		return nil, errorAt(f.pos(n),
			"a value starts with a tag that Ansible does not know; quote a value that starts with !")
	case n.Style != 0 && n.Tag == "!!str":
		return n.Value, nil
	}
	return plainScalar(n.Value), nil
}

var (
	plainWords = map[string]any{
		"": nil, "~": nil, "null": nil, "Null": nil, "NULL": nil,
		"true": true, "True": true, "TRUE": true,
		"yes": true, "Yes": true, "YES": true,
		"on": true, "On": true, "ON": true,
		"false": false, "False": false, "FALSE": false,
		"no": false, "No": false, "NO": false,
		"off": false, "Off": false, "OFF": false,
	}
	plainInt    = regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][\d_]*|0x[\da-fA-F_]+)$`)
	plainBase60 = regexp.MustCompile(`^[1-9]\d{0,5}(:[0-5]?\d){1,7}$`)
	plainFloat  = regexp.MustCompile(`^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$`)
)

// plainScalar types an unquoted value by YAML 1.1, which Ansible follows and
// the library does not: "no" is false, 010 is eight and 1e3 is text.
func plainScalar(text string) any {
	if value, ok := plainWords[text]; ok {
		return value
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case plainInt.MatchString(text):
		if n, err := strconv.ParseInt(digits, 0, 0); err == nil {
			return int(n)
		}
	case plainFloat.MatchString(text):
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			return f
		}
	case plainBase60.MatchString(text):
		total := 0
		for part := range strings.SplitSeq(text, ":") {
			n, _ := strconv.Atoi(part) // matched as digits
			total = total*60 + n
		}
		return total
	}
	return text
}
