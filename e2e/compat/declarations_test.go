package compat

import (
	"fmt"
	"go/constant"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// An alias is an exported name for a type that is defined elsewhere.
type alias struct {
	name   string
	target *types.Named
}

// internalAliases lists the types that a package exports from internal packages.
func internalAliases(pkg *types.Package) (aliases []alias) {
	for _, name := range pkg.Scope().Names() {
		object, isType := pkg.Scope().Lookup(name).(*types.TypeName)
		if !isType || !object.Exported() || !object.IsAlias() {
			continue
		}
		target, isNamed := types.Unalias(object.Type()).(*types.Named)
		if isNamed && target.Obj().Pkg() != nil && isInternal(target.Obj().Pkg().Path()) {
			aliases = append(aliases, alias{name: name, target: target})
		}
	}
	return aliases
}

func isInternal(path string) bool {
	return slices.Contains(strings.Split(path, "/"), "internal")
}

// declarations returns what a package exports, as a Go file without function bodies.
// Unlike export data, a person can read that, and so can any later Go.
// The type behind each of the aliases is declared in place, under the alias's name.
func declarations(pkg *types.Package, aliases ...alias) ([]byte, error) {
	w := &writer{pkg: pkg, imports: map[string]string{}}
	for _, name := range pkg.Scope().Names() {
		i := slices.IndexFunc(aliases, func(a alias) bool { return a.name == name })
		object := pkg.Scope().Lookup(name)
		if i >= 0 {
			w.definedType(aliases[i].target)
		} else if object.Exported() {
			w.declare(object)
		}
	}
	body := w.body.String()
	for _, a := range aliases {
		body = regexp.MustCompile(`\b`+regexp.QuoteMeta(w.text(a.target))+`\b`).ReplaceAllString(body, a.name)
	}

	head := "package " + pkg.Name() + "\n"
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		if regexp.MustCompile(`\b` + w.imports[path] + `\.`).MatchString(body) {
			head += fmt.Sprintf("import %q\n", path)
		}
	}
	return format.Source([]byte(head + body))
}

type writer struct {
	pkg     *types.Package
	imports map[string]string // the name of each path
	body    strings.Builder
}

// qualify is a types.Qualifier that notes what the file must import.
func (w *writer) qualify(other *types.Package) string {
	if other == w.pkg {
		return ""
	}
	w.imports[other.Path()] = other.Name()
	return other.Name()
}

func (w *writer) text(t types.Type) string { return types.TypeString(t, w.qualify) }

func (w *writer) linef(format string, args ...any) { fmt.Fprintf(&w.body, format+"\n", args...) }

func (w *writer) declare(object types.Object) {
	named, isNamed := object.Type().(*types.Named)
	if c, ok := object.(*types.Const); ok {
		w.constant(c)
	} else if isNamed && named.Obj() == object {
		w.definedType(named)
	} else {
		w.linef("%s", types.ObjectString(object, w.qualify))
	}
}

func (w *writer) constant(c *types.Const) {
	value := c.Val().ExactString()
	if c.Val().Kind() == constant.Float {
		value = fmt.Sprintf("%s.0 / %s", constant.Num(c.Val()), constant.Denom(c.Val()))
	}
	if basic, ok := c.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
		w.linef("const %s = %s", c.Name(), value)
	} else {
		w.linef("const %s %s = %s", c.Name(), w.text(c.Type()), value)
	}
}

func (w *writer) definedType(t *types.Named) {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		w.linef("type %s struct {", w.text(t))
		w.fields(fields)
		w.linef("}")
	} else {
		w.linef("type %s %s", w.text(t), w.text(t.Underlying()))
	}
	for method := range t.Methods() {
		if method.Exported() {
			signature := strings.TrimPrefix(w.text(method.Type()), "func")
			w.linef("func (%s) %s%s", w.text(method.Signature().Recv().Type()), method.Name(), signature)
		}
	}
}

func (w *writer) fields(s *types.Struct) {
	forbidsComparing := false
	for field := range s.Fields() {
		switch {
		case !field.Exported():
			forbidsComparing = forbidsComparing || !types.Comparable(field.Type())
		case field.Embedded():
			w.linef("%s", w.text(field.Type()))
		default:
			w.linef("%s %s", field.Name(), w.text(field.Type()))
		}
	}
	if forbidsComparing {
		w.linef("_ func() // stands for unexported fields that rule out ==")
	}
}
