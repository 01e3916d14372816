// Package generate writes the cluster file's JSON Schema and reference page from
// the Go types that the loader fills, and from the comments on their fields.
package generate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Model describes a file format.
type Model struct {
	// Root is the struct that the whole file is decoded into.
	Root reflect.Type
	// Texts names the types that are written as one string, each with the words that describe it.
	Texts map[reflect.Type]string
	// Required lists the keys that a struct must have.
	Required map[reflect.Type][]string
	// Version is the only value of the top-level key version.
	Version int

	// comments holds the doc comment of each TYPE and TYPE.FIELD.
	comments map[string]string
}

// ReadComments takes the descriptions from the Go files in dir.
func (m *Model) ReadComments(dir string) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return err
	}
	m.comments = map[string]string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if declaration, ok := node.(*ast.GenDecl); ok && declaration.Tok == token.TYPE {
				m.addComments(declaration)
			}
		}
	}
	return nil
}

func (m *Model) addComments(declaration *ast.GenDecl) {
	oneLine := func(comment *ast.CommentGroup) string { return strings.Join(strings.Fields(comment.Text()), " ") }
	spec := declaration.Specs[0].(*ast.TypeSpec)
	m.comments[spec.Name.Name] = oneLine(declaration.Doc)
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				m.comments[spec.Name.Name+"."+name.Name] = oneLine(field.Doc)
			}
		}
	}
}

// key is one key of a struct.
type key struct {
	// name is that in the file, and field that in Go.
	name, field string
	typ         reflect.Type
	// owner is the struct that declares it, which may be an inlined one.
	owner reflect.Type
	// meaning and defaultValue are the comment, parted at "Default:".
	meaning, defaultValue string
}

// keys lists a struct's keys in order, and says whether it may also be written as a single value.
func (m *Model) keys(t reflect.Type) (keys []key, scalar bool) {
	for field := range t.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		scalar = scalar || option == "scalar"
		switch {
		case option == "inline":
			inlined, _ := m.keys(field.Type)
			// As in Go, a field of the outer struct hides an embedded one of its name.
			isHidden := func(k key) bool {
				visible, _ := t.FieldByName(k.field)
				return len(visible.Index) == 1
			}
			keys = append(keys, slices.DeleteFunc(inlined, isHidden)...)
		case name != "" && name != "-":
			comment := renameSubject(m.comments[t.Name()+"."+field.Name], field.Name, "`"+name+"`")
			meaning, defaultValue, _ := strings.Cut(comment, " Default: ")
			keys = append(keys, key{
				name:         name,
				field:        field.Name,
				typ:          field.Type,
				owner:        t,
				meaning:      meaning,
				defaultValue: strings.TrimSuffix(defaultValue, "."),
			})
		}
	}
	return keys, scalar
}

// renameSubject replaces the Go name that starts a comment with the name that a user knows.
func renameSubject(comment, goName, subject string) string {
	rest, ok := strings.CutPrefix(comment, goName+" ")
	if !ok {
		panic(fmt.Sprintf("the comment of %s must start with its name, since it becomes documentation", goName))
	}
	return subject + " " + rest
}

func enumValues(t reflect.Type) []string {
	if enum, ok := reflect.New(t).Interface().(interface{ Values() []string }); ok {
		return enum.Values()
	}
	return nil
}
