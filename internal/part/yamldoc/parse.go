package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/pkg/diag"
)

// Limits on any YAML input. A file of 10,000 nodes uses about a tenth of each.
const (
	MaxBytes  = 8 << 20
	MaxValues = 1_000_000 // after aliases are expanded
	MaxDepth  = 64
)

// Parse reads a file that holds one document. The value is nil if the file could not be read at all.
func Parse(file string, data []byte) (*Value, diag.List) {
	docs, problems := ParseAll(file, data)
	switch {
	case len(docs) > 1:
		problems.Errorf(docs[1].Pos(), "", "a second YAML document starts here; keep one a file")
	case len(docs) == 1:
		return docs[0], problems
	case !problems.HasErrors():
		problems.Errorf(diag.Position{File: file, Line: 1, Column: 1}, "", "the file is empty")
	}
	return nil, problems
}

// ParseAll reads every document of a file that is not empty.
func ParseAll(file string, data []byte) ([]*Value, diag.List) {
	p := parser{file: file}
	var docs []*Value
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return docs, p.problems
		} else if err != nil {
			return nil, append(p.problems, SyntaxProblems(file, data, err)...)
		}
		doc := p.value(node.Content[0], "", 0)
		if p.stopped {
			return nil, p.problems
		}
		if doc.IsSet() {
			docs = append(docs, doc)
		}
	}
}

var libraryLine = regexp.MustCompile(`line (\d+): (.*)`)

// The library quotes values in these ways, and any value may be a password.
var (
	quotedValue  = regexp.MustCompile("(?s)(cannot (?:unmarshal|decode) \\S+) `.*?`( into | as a )")
	quotedKey    = regexp.MustCompile(`(invalid map key): .*`)
	quotedAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// SyntaxProblems gives positions, and where it can a cause, to an error of the YAML library. It quotes no value.
func SyntaxProblems(file string, data []byte, err error) diag.List {
	if anchor := quotedAnchor.FindStringSubmatch(err.Error()); anchor != nil {
		return unknownAnchor(file, data, anchor[1])
	}
	message := quotedValue.ReplaceAllString(err.Error(), "$1$2")
	message = quotedKey.ReplaceAllString(message, "$1")
	matches := libraryLine.FindAllStringSubmatch(message, -1)
	if matches == nil {
		matches = [][]string{{"", "1", strings.TrimPrefix(message, "yaml: ")}}
	}
	var problems diag.List
	lines := strings.Split(string(data), "\n")
	for _, match := range matches {
		line, _ := strconv.Atoi(match[1])
		at, hint := diag.Position{File: file, Line: line, Column: 1}, ""
		// The library often notices a line before or after the cause.
		for i := max(line-2, 0); i < min(line+1, len(lines)) && hint == ""; i++ {
			if hint = pasteHint(lines[i]); hint != "" {
				at.Line = i + 1
			}
		}
		problems.Errorf(at, "", "not valid YAML: %s%s", match[2], hint)
	}
	return problems
}

// unknownAnchor finds the alias, for which the library gives no line.
func unknownAnchor(file string, data []byte, name string) (problems diag.List) {
	at := diag.Position{File: file, Line: 1, Column: 1}
	alias := regexp.MustCompile(`(?m)^(?:[^#\n]*?[\s\[{,])?(\*` + regexp.QuoteMeta(name) + `)(?:[^\w-]|$)`)
	if match := alias.FindSubmatchIndex(data); match != nil {
		before := data[:match[2]]
		at.Line += bytes.Count(before, []byte("\n"))
		at.Column = len(before) - bytes.LastIndexByte(before, '\n')
	}
	problems.Errorf(at, "", "not valid YAML: this alias names an unknown anchor; "+
		"define it further up, or quote a value that starts with *")
	return problems
}

// foreignTags are those of other tools. Any other is not quoted, since it may be a password that starts with "!".
var foreignTags = []string{"!vault", "!unsafe", "!include", "!env", "!secret", "!reference"}

// pasteHint names what an editor or a web page has left in a line, and the eye cannot see.
func pasteHint(line string) string {
	switch text := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(text, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(text, "\u00a0"):
		return "; this line has a no-break space, so type its spaces again"
	case strings.HasPrefix(text, "```"):
		return "; remove the Markdown fence"
	case strings.HasPrefix(text, "<<<<<<<"):
		return "; resolve the merge conflict"
	}
	return ""
}

type parser struct {
	file     string
	values   int
	text     int
	stopped  bool
	problems diag.List
}

func (p *parser) value(node *yaml.Node, path string, depth int) *Value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	v := &Value{Path: path, file: p.file, line: int32(node.Line), column: int32(node.Column), tag: node.ShortTag()}
	if !p.withinLimits(v, len(node.Value)+len(path), depth) {
		return v
	}
	if slices.Contains(foreignTags, v.tag) {
		p.problems.Errorf(v.Pos(), path, "the tag %s has no meaning here; remove it, or quote the value", v.tag)
	} else if !strings.HasPrefix(v.tag, "!!") {
		p.problems.Errorf(v.Pos(), path, "YAML reads a leading ! as a tag, which has no meaning here; quote the value")
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		v.Kind = List
		for i, item := range node.Content {
			v.Items = append(v.Items, p.value(item, path+"["+strconv.Itoa(i)+"]", depth+1))
		}
	case node.Kind == yaml.MappingNode:
		v.Kind = Map
		p.fields(v, node, depth)
	case v.tag != "!!null":
		v.Kind, v.Text = Scalar, node.Value
	}
	return v
}

func (p *parser) withinLimits(v *Value, size, depth int) bool {
	p.values++
	p.text += size
	switch {
	case p.stopped:
	case depth > MaxDepth:
		p.problems.Errorf(v.Pos(), "", "values nest deeper than the limit of %d; does an alias refer to itself?", MaxDepth)
	case p.values > MaxValues || p.text > 8*MaxBytes:
		p.problems.Errorf(v.Pos(), "", "with its aliases expanded the file passes the limit of %d values or %d MiB", MaxValues, 8*MaxBytes>>20)
	default:
		return true
	}
	p.stopped = true
	return false
}

// fields fills a map. Its own keys win over those of a << merge, as YAML defines.
func (p *parser) fields(v *Value, node *yaml.Node, depth int) {
	seen := make(map[string]*Value, len(node.Content)/2)
	var inherited []*Value
	for i := 0; i < len(node.Content) && !p.stopped; i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.ShortTag() == "!!merge" {
			inherited = append(inherited, p.value(node.Content[i+1], v.Path, depth+1).Elements()...)
			continue
		}
		item := p.value(node.Content[i+1], strings.TrimPrefix(v.Path+"."+printable(key.Value), "."), depth+1)
		item.Name, item.keyLine, item.keyColumn = key.Value, int32(key.Line), int32(key.Column)
		if key.Kind != yaml.ScalarNode {
			p.problems.Errorf(item.KeyPos(), v.Path, "a key must be plain text; quote it if it starts with { or [")
		} else if first, ok := seen[key.Value]; ok {
			p.problems.Errorf(item.KeyPos(), item.Path, "duplicate key %q, first set on line %d; keep one", key.Value, first.keyLine)
		} else {
			seen[key.Value] = item
			v.Items = append(v.Items, item)
		}
	}
	for _, from := range inherited {
		if from.Kind != Map {
			p.problems.Errorf(from.Pos(), v.Path, "<< merges maps, and this is %s", from.Kind)
			continue
		}
		for _, item := range from.Items {
			if seen[item.Name] == nil {
				seen[item.Name] = item
				v.Items = append(v.Items, item)
			}
		}
	}
	v.reindex()
}

// printable keeps a key with a line break in it from splitting a message.
func printable(key string) string {
	if hasControl(key) {
		return strconv.Quote(key)
	}
	return key
}
