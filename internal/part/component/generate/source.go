package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
)

// source is one release of k8s.io/kubernetes, with the modules that are published from it, or one of etcd.
type source struct {
	release  catalog.Version
	modules  map[string]string
	packages map[string][]file
}

// file is a Go file, which can follow the names that it uses.
type file struct {
	*ast.File
	source        *source
	name, ownPath string
}

func newSource(release catalog.Version) *source {
	return &source{release: release, modules: map[string]string{}, packages: map[string][]file{}}
}

// locate turns a path such as k8s.io/kubelet/config into one on this machine.
func (s *source) locate(importPath string) string {
	if rest, isEtcds := strings.CutPrefix(importPath, etcdModule); isEtcds {
		return filepath.Join(download(etcdModule+"@"+s.release.Tag()), rest)
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(importPath, "k8s.io/"), "/")
	if s.modules[name] == "" {
		version := fmt.Sprintf("v0.%d.%d", s.release.Minor, s.release.Patch)
		if name == "kubernetes" {
			version = s.release.Tag()
		}
		s.modules[name] = download("k8s.io/" + name + "@" + version)
	}
	return filepath.Join(s.modules[name], rest)
}

func download(module string) (dir string) {
	cmd := exec.Command("go", "mod", "download", "-json", module)
	cmd.Dir = os.TempDir() // outside our module, whose go.sum must not gain it
	out, err := cmd.Output()
	var result struct{ Dir string }
	if err != nil || json.Unmarshal(out, &result) != nil {
		log.Fatalf("downloading %s: %v\n%s", module, err, out)
	}
	return result.Dir
}

// files returns those of a package, without its tests and what is for Windows.
func (s *source) files(importPath string) []file {
	if s.packages[importPath] != nil {
		return s.packages[importPath]
	}
	for _, name := range must(filepath.Glob(filepath.Join(s.locate(importPath), "*.go"))) {
		if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, "_windows.go") ||
			strings.HasSuffix(name, ".pb.go") {
			continue
		}
		parsed := must(parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution))
		s.packages[importPath] = append(s.packages[importPath], file{parsed, s, filepath.Base(name), importPath})
	}
	return s.packages[importPath]
}

// A symbol is a name at the top level of a package.
type symbol struct{ importPath, name string }

// find returns the type or the value that a symbol is declared with, or nil.
func (s *source) find(wanted symbol) (ast.Expr, file) {
	for _, f := range s.files(wanted.importPath) {
		for _, decl := range f.Decls {
			if general, ok := decl.(*ast.GenDecl); ok {
				if expr := findInSpecs(general.Specs, wanted.name); expr != nil {
					return expr, f
				}
			}
		}
	}
	return nil, file{}
}

func findInSpecs(specs []ast.Spec, name string) ast.Expr {
	for _, spec := range specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if spec.Name.Name == name {
				return spec.Type
			}
		case *ast.ValueSpec:
			if spec.Names[0].Name == name && len(spec.Values) > 0 {
				return spec.Values[0]
			}
		}
	}
	return nil
}

// symbol resolves an expression such as Port or metav1.Duration.
func (f file) symbol(expr ast.Expr) symbol {
	qualifier, name, isQualified := strings.Cut(types.ExprString(expr), ".")
	if !isQualified {
		return symbol{f.ownPath, qualifier}
	}
	for _, spec := range f.Imports {
		importPath := must(strconv.Unquote(spec.Path.Value))
		if spec.Name == nil && path.Base(importPath) == qualifier || spec.Name.String() == qualifier {
			return symbol{importPath, name}
		}
	}
	f.cannotRead(expr)
	return symbol{}
}

// text returns the value of a string, or of a constant that is one.
func (f file) text(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		return must(strconv.Unquote(expr.Value))
	case *ast.CallExpr:
		if types.ExprString(expr.Fun) == "featuregate.Feature" {
			return f.text(expr.Args[0])
		}
	case *ast.Ident, *ast.SelectorExpr:
		if value, home := f.source.find(f.symbol(expr)); value != nil {
			return home.text(value)
		}
	}
	f.cannotRead(expr)
	return ""
}

// cannotRead stops the generator, since a table that lacks a name would make parbake refuse it.
func (f file) cannotRead(expr ast.Expr) {
	log.Fatalf("%s/%s of %s: cannot read %s", f.ownPath, f.name, f.source.release, types.ExprString(expr))
}

// elements returns those of the list or map that a variable holds, or none if there is no such variable.
func (s *source) elements(variable symbol) ([]ast.Expr, file) {
	value, home := s.find(variable)
	if value == nil {
		return nil, home
	}
	return value.(*ast.CompositeLit).Elts, home
}
