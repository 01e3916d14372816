package yamldoc

import (
	"bytes"
	"errors"
	"io"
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
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return docs, p.problems
		}
		if err != nil {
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

// foreignTags are those of other tools. Any other is not quoted, since it may be a password that starts with "!".
var foreignTags = []string{"!vault", "!unsafe", "!include", "!env", "!secret", "!reference"}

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
		v.Items = make([]*Value, len(node.Content))
		for i, item := range node.Content {
			v.Items[i] = p.value(item, path+"["+strconv.Itoa(i)+"]", depth+1)
		}
	case node.Kind == yaml.MappingNode:
		v.Kind = Map
		p.fields(v, node, depth)
	case v.tag != "!!null":
		v.Kind, v.Text, v.style = Scalar, node.Value, node.Style
	default:
		v.blank = node.Value == ""
	}
	return v
}

func (p *parser) withinLimits(v *Value, size, depth int) bool {
	p.values++
	p.text += size
	switch {
	case p.stopped:
	case depth > MaxDepth:
		p.problems.Errorf(v.Pos(), "",
			"values nest deeper than the limit of %d; does an alias refer to itself?", MaxDepth)
	case p.values > MaxValues || p.text > 8*MaxBytes:
		p.problems.Errorf(v.Pos(), "",
			"with its aliases expanded the file passes the limit of %d values or %d MiB",
			MaxValues, 8*MaxBytes>>20)
	default:
		return true
	}
	p.stopped = true
	return false
}

// fields fills a map. Its own keys win over those of a << merge, as YAML defines.
func (p *parser) fields(v *Value, node *yaml.Node, depth int) {
	seen := make(map[string]*Value, len(node.Content)/2)
	v.Items = make([]*Value, 0, len(node.Content)/2)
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
		path := strings.TrimPrefix(v.Path+"."+printable(key.Value), ".")
		item := p.value(node.Content[i+1], path, depth+1)
		item.Name = key.Value
		item.keyLine, item.keyColumn = int32(key.Line), int32(key.Column)
		if key.Kind != yaml.ScalarNode {
			p.problems.Errorf(item.KeyPos(), v.Path, "a key must be plain text; quote it if it starts with { or [")
		} else if first, ok := seen[key.Value]; ok {
			p.problems.Errorf(item.KeyPos(), item.Path,
				"duplicate key %q, first set on line %d; keep one", key.Value, first.keyLine)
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
			if first := seen[item.Name]; first != nil {
				first.overrides = true
			} else {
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
