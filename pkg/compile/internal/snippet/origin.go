package snippet

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Origin is the part of a snippet that writes something.
type Origin struct {
	snippet *Snippet
	// name is that of an entry or a path. It is empty for the whole file.
	name string
}

// Whole stands for all of a snippet.
func (s *Snippet) Whole() *Origin { return &Origin{snippet: s} }

// Origin returns the part that writes a path, an account or kernelArguments, or nil.
func (s *Snippet) Origin(name string) *Origin {
	if _, writes := slices.BinarySearch(s.names, name); !writes {
		return nil
	}
	return &Origin{snippet: s, name: name}
}

// LastOrigin returns the part of the last snippet that writes a name, or nil.
func LastOrigin(snippets []*Snippet, name string) *Origin {
	for _, s := range slices.Backward(snippets) {
		if origin := s.Origin(name); origin != nil {
			return origin
		}
	}
	return nil
}

// At returns a key of the part, such as contents.local, or what is written nearest to it.
func (o *Origin) At(key string) *yamldoc.Value {
	source := o.snippet.source()
	part, written := source.parts[o.name]
	switch {
	case written:
	case o.name == "":
		part = source.doc
	// What Butane generates from a file system or a tree has no part of its own.
	case strings.HasPrefix(o.name, entry.UnitDir) && source.doc.Get("storage.filesystems") != nil:
		part = source.doc.Get("storage.filesystems")
	default:
		part = source.doc.Nearest("storage.trees")
	}
	return part.Nearest(key)
}

// source is a snippet as it is written.
type source struct {
	doc   *yamldoc.Value
	parts map[string]*yamldoc.Value
}

func readSource(file string, text []byte) *source {
	doc, _ := yamldoc.Parse(file, text) // Parse has seen it pass
	parts := map[string]*yamldoc.Value{}
	for _, list := range []string{"storage.files", "storage.directories", "storage.links"} {
		for _, part := range doc.Get(list).Elements() {
			parts[part.Nearest("path").Text] = part
		}
	}
	for prefix, list := range map[string]string{"user:": "passwd.users", "group:": "passwd.groups"} {
		for _, part := range doc.Get(list).Elements() {
			parts[prefix+part.Nearest("name").Text] = part
		}
	}
	parts[plan.KernelArgumentsName] = doc.Nearest("kernel_arguments")
	for _, unit := range doc.Get("systemd.units").Elements() {
		name := unit.Nearest("name").Text
		parts[entry.UnitDir+name] = unit
		for _, dropIn := range unit.Field("dropins").Elements() {
			parts[entry.DropInPath(name, dropIn.Nearest("name").Text)] = dropIn
		}
	}
	return &source{doc: doc, parts: parts}
}
