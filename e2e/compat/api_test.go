// Package compat holds the exported Go names to those of the last release.
package compat

import (
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

var renew = flag.Bool("renew", false, "write fixtures/release/api.txt, at a release")

const apiHeading = "What the last release exports. Later ones may only add to it. README.md says how to renew it.\n\n"

func TestReleasedNamesKeepWorking(t *testing.T) {
	path := parbake.Checkout("fixtures", "release", "api.txt")
	if *renew {
		if err := os.WriteFile(path, txtar.Format(currentAPI(t)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(released.Files) == 0 {
		t.Fatalf("%s lists no package", path)
	}
	for _, file := range released.Files {
		current := keep(t, load(t, file.Name))
		for _, change := range breaks(typeCheck(t, file.Name, file.Data), typeCheck(t, file.Name, current)) {
			t.Errorf("%s: %s", file.Name, change)
		}
	}
}

func TestWhatCountsAsABreak(t *testing.T) {
	const released = `package p
		import "io"
		const Port, Half = 6443, 0.5
		type Role string
		const Worker Role = "worker"
		var Sink io.Writer
		type Base struct{ Name string }
		type Node struct { Base; Roles []Role }
		type Lock struct{ seen map[string]bool }
		type Set[T comparable] map[T]bool
		type Source interface{ Open() error }
		func (n *Node) Has(role Role) bool
		func (s Set[T]) Add(T)
		func Load(path string) (*Node, error)`
	kept := keep(t, typeCheck(t, "p", []byte(released)))
	for _, test := range []struct{ name, old, new, want string }{
		{name: "a new function", old: "func Load", new: "func Parse(); func Load"},
		{name: "a new field", old: "Roles []Role", new: "Roles []Role; Pool bool"},
		{name: "a renamed parameter", old: "path string", new: "file string"},
		{name: "other unexported fields", old: "seen map[string]bool", new: "order []string"},
		{"a removed function", "func Load", "func load", "Load: removed"},
		{"a removed method", "Has(", "has(", "Has: removed"},
		{"a removed field", "Roles []Role", "", "Roles: removed"},
		{"a field no longer promoted", "Base; ", "Base Base; ", "Node.Name: removed"},
		{"a further parameter", "path string", "path string, strict bool", "Load: changed"},
		{"a variable's type", "io.Writer", "io.Reader", "Sink: changed"},
		{"a constant's value", `"worker"`, `"node"`, "Worker: value changed"},
		{"an interface's new method", "Open() error", "Open() error; Close()", "Close: added"},
		{"the end of ==", "Name string", "Name string; tags []string", "old is comparable, new is not"},
	} {
		t.Run(test.name, func(t *testing.T) {
			changed := typeCheck(t, "p", []byte(strings.Replace(released, test.old, test.new, 1)))
			got := strings.Join(breaks(typeCheck(t, "p", kept), changed), "\n")
			if !strings.Contains(got, test.want) || test.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestATypeMayMoveBehindAnAlias(t *testing.T) {
	const (
		released = `package p
			type Port struct{ Number int }
			func (Port) Next() Port
			func Open() []Port`
		moved = `package p
			import "p/internal/q"
			type Port = q.Endpoint
			func Open() []q.Endpoint`
		target = `package q
			type Endpoint struct{ Number int }
			func (Endpoint) Next() Endpoint`
	)
	for _, test := range []struct{ name, old, new, want string }{
		{name: "as it was"},
		{name: "without a method", old: "Next", new: "next", want: "Port.Next: removed"},
		{name: "without a field", old: "Number", new: "number", want: "Port.Number: removed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			internal := typeCheck(t, "p/internal/q", []byte(strings.Replace(target, test.old, test.new, 1)))
			testPackages[internal.Path()] = internal
			current := keep(t, typeCheck(t, "p", []byte(moved)))
			got := strings.Join(breaks(typeCheck(t, "p", []byte(released)), typeCheck(t, "p", current)), "\n")
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func breaks(released, current *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(released, current).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// currentAPI declares each package that another module can import.
func currentAPI(t *testing.T) *txtar.Archive {
	paths, err := goList("./pkg/...", "./profiles/...")
	if err != nil {
		t.Fatal(err)
	}
	archive := &txtar.Archive{Comment: []byte(apiHeading)}
	for path := range strings.FieldsSeq(paths) {
		if !isInternal(path) {
			archive.Files = append(archive.Files, txtar.File{Name: path, Data: keep(t, load(t, path))})
		}
	}
	return archive
}

// keep returns a package's declarations, once apidiff agrees that they leave nothing out.
// apidiff does not follow a type into another package, so an alias of an internal type is declared as that type.
func keep(t *testing.T, pkg *types.Package) []byte {
	source, err := declarations(pkg)
	if err != nil {
		t.Fatal(err)
	}
	if report := apidiff.Changes(typeCheck(t, pkg.Path(), source), pkg); len(report.Changes) > 0 {
		t.Fatalf("the declarations of %s differ from the package:\n%s", pkg.Path(), report)
	}
	source, err = declarations(pkg, internalAliases(pkg)...)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

var (
	files = token.NewFileSet()
	// checkout reads compiled packages with the toolchain's own importer, which always knows their format.
	checkout = importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		compiled, err := goList("-export", "-f", "{{.Export}}", path)
		if err != nil {
			return nil, err
		}
		return os.Open(compiled)
	})
)

// An overlayImporter finds the packages that a test has added to it, and then those of the checkout.
type overlayImporter map[string]*types.Package

var testPackages = overlayImporter{}

func (h overlayImporter) Import(path string) (*types.Package, error) {
	if pkg := h[path]; pkg != nil {
		return pkg, nil
	}
	return checkout.Import(path)
}

func load(t *testing.T, path string) *types.Package {
	pkg, err := checkout.Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func typeCheck(t *testing.T, path string, source []byte) *types.Package {
	file, err := parser.ParseFile(files, path, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: testPackages, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func goList(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = parbake.Checkout(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
