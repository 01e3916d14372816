package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// ByteOrderMark is what some editors put at the start of a file. containerd 1.7 skips it, and 2 does not.
const ByteOrderMark = "\ufeff"

// A File is one TOML file.
type File struct {
	// Settings are in the order of their lines.
	Settings []Setting
	// Fault is set if the text is not TOML.
	Fault *Fault
}

// A Setting is one value. An empty table is a value, and so is a list of tables.
type Setting struct {
	// Key is as the file has it. Name is the same in every version of the format: it is the key of version 2.
	Key, Name Key
	Value     any
	// Line is that of the value, and TableLine that of the table's header.
	Line, TableLine int
}

// A Fault is where a text stops being TOML.
type Fault struct {
	Line    int
	Message string
}

// Read parses a text, once for all the nodes that have it.
var Read = entry.Reader(parse)

func parse(text string) *File {
	data := []byte(strings.TrimPrefix(text, ByteOrderMark))
	var document map[string]any
	if err := toml.Unmarshal(data, &document); err != nil {
		fault := &Fault{Line: 1, Message: strings.TrimPrefix(err.Error(), "toml: ")}
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = located.Position()
		}
		return &File{Fault: fault}
	}
	f := &File{}
	f.addTable(nil, document, 0, linesOf(data))
	slices.SortStableFunc(f.Settings, func(a, b Setting) int { return a.Line - b.Line })
	return f
}

func (f *File) addTable(key Key, table map[string]any, tableLine int, lines keyLines) {
	for _, part := range slices.Sorted(maps.Keys(table)) {
		child := key.Child(part)
		line := cmp.Or(lines.of(child), tableLine)
		if inner, isTable := table[part].(map[string]any); isTable && len(inner) > 0 {
			f.addTable(child, inner, line, lines)
			continue
		}
		f.Settings = append(f.Settings, Setting{
			Key:       child,
			Name:      child.name(),
			Value:     table[part],
			Line:      line,
			TableLine: cmp.Or(tableLine, line),
		})
	}
}

// Get returns the setting of that name.
func (f *File) Get(name Key) (Setting, bool) {
	for _, s := range slices.Backward(f.Settings) {
		if s.Name.Is(name) {
			return s, true
		}
	}
	return Setting{}, false
}

// Version returns the version of the format that the file declares, and its line. Without one it is 1.
func (f *File) Version() (version, line int) {
	s, _ := f.Get(versionKey)
	number, _ := s.Value.(int64)
	return max(int(number), 1), max(s.Line, 1)
}

// IsTable reports whether the setting is a table with nothing in it.
func (s Setting) IsTable() bool {
	_, isTable := s.Value.(map[string]any)
	return isTable
}

// Strings returns those in a list.
func (s Setting) Strings() (texts []string) {
	list, _ := s.Value.([]any)
	for _, item := range list {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// keyLines holds the first line of each header and each key.
type keyLines map[string]int

func (l keyLines) of(k Key) int { return l[fmt.Sprintf("%q", []string(k))] }

func (l keyLines) add(k Key, line int) { l[fmt.Sprintf("%q", []string(k))] = cmp.Or(l.of(k), line) }

func linesOf(data []byte) keyLines {
	lines := keyLines{}
	var table Key
	var parser unstable.Parser
	line, counted := 1, 0
	for parser.Reset(data); parser.NextExpression(); {
		expression := parser.Expression()
		var key Key
		for parts := expression.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			offset := int(parts.Node().Raw.Offset)
			line += strings.Count(string(data[counted:offset]), "\n")
			counted = offset
		}
		if expression.Kind == unstable.KeyValue {
			key = table.Child(key...)
		} else {
			table = key
		}
		lines.add(key, line)
	}
	return lines
}
