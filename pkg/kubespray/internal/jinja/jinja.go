// Package jinja evaluates the part of Jinja that inventories use, by Ansible's rules.
//
// General engines want every variable before they start, run without bounds,
// and let default() swallow any error. Here a name is resolved only when it is
// reached, all work is charged to a budget, and only an undefined name takes a
// default: a lookup, a vault value or an unknown filter is always an error.
//
// A template compiles to closures. They fail by panicking with a failure, which
// Render turns back into an error, as text/template does.
package jinja

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

const (
	maxNesting      = 64
	maxTemplateSize = 64 << 10
)

// Reasons not to evaluate a template that may well be valid.
var (
	ErrRunaway = errors.New("the template does too much work or builds too large a value")
	ErrVault   = errors.New("it needs a value that is encrypted with ansible-vault")
	ErrLookup  = errors.New("it calls a lookup, and parbake never runs one")
)

// UndefinedError is the one error that default() and "is defined" recover from.
type UndefinedError struct{ Name string }

func (e *UndefinedError) Error() string { return e.Name + " is not defined" }

// Names is a mapping whose values are worked out on demand, such as a host's
// variables. Get wraps an *UndefinedError if there is no such name.
type Names interface {
	Get(name string) (any, error)
}

// Engine renders templates. It is not safe for concurrent use.
type Engine struct {
	// Budget is the work that is left, in steps and in bytes built.
	Budget int

	compiled map[string]*template
	indexes  map[listID]map[string]int
}

// IsTemplate reports whether Ansible would evaluate the text.
func IsTemplate(text string) bool { return findTag(text) >= 0 }

// Render evaluates a template. One that yields a single value keeps its type,
// and text that spells a list, a mapping, True or False becomes that.
func (e *Engine) Render(source string, names Names) (result any, err error) {
	defer func() {
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			result, err = nil, f.err
		}
	}()
	t := e.compiled[source]
	if t == nil {
		if e.compiled == nil {
			e.compiled = map[string]*template{}
			e.indexes = map[listID]map[string]int{}
		}
		t = compile(source)
		e.compiled[source] = t
	}
	f := &frame{Engine: e, names: names, output: new([]any)}
	t.body(f)
	if pieces := *f.output; len(pieces) == 1 {
		if _, isText := pieces[0].(string); !isText || t.keepsText {
			return pieces[0], nil
		}
	}
	return retype(concatenate(*f.output)), nil
}

func concatenate(pieces []any) string {
	var out strings.Builder
	for _, piece := range pieces {
		if piece != nil {
			out.WriteString(python.Str(piece))
		}
	}
	return out.String()
}

func retype(text string) any {
	if text == "True" || text == "False" || strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		if value, ok := python.Literal(text); ok {
			return value
		}
	}
	return text
}

type (
	expression func(*frame) any
	statement  func(*frame)
	failure    struct{ err error }

	// undefined is the value of a missing name. Using it for anything fails.
	undefined struct{ err error }
)

// fail stops the evaluation. Messages name types and never show values, which may be secret.
func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// frame is one scope of one evaluation.
type frame struct {
	*Engine
	names  Names
	locals map[string]any
	parent *frame
	output *[]any
}

func (f *frame) spend(work int) {
	if work < 0 || work > f.Budget {
		f.Budget = 0
		panic(failure{ErrRunaway})
	}
	f.Budget -= work
}

// spendEach charges for count pieces before they are built.
func (f *frame) spendEach(count, size int) {
	f.spend(min(count, f.Budget+1) * min(size, f.Budget+1))
}

// built charges for a value and returns it.
func (f *frame) built(value any) any {
	f.spend(python.Size(value, f.Budget))
	return value
}

func (f *frame) resolve(name string) any {
	for scope := f; scope != nil; scope = scope.parent {
		if value, ok := scope.locals[name]; ok {
			return value
		}
	}
	return get(f.names, name)
}

func get(names Names, name string) any {
	value, err := names.Get(name)
	if _, missing := errors.AsType[*UndefinedError](err); missing {
		return undefined{err}
	} else if err != nil {
		panic(failure{err})
	}
	return value
}

// known fails on a value that cannot be worked with.
func known(value any) any {
	switch v := value.(type) {
	case undefined:
		panic(failure(v))
	case python.Vault:
		panic(failure{ErrVault})
	}
	return value
}

// whole charges for going through all of a value, and fails if any part is not known.
func (f *frame) whole(value any) any {
	f.spend(1)
	switch v := known(value).(type) {
	case string:
		f.spend(len(v))
	case []any:
		for _, item := range v {
			f.whole(item)
		}
	case *python.Dict:
		for key, item := range v.All() {
			f.spend(len(key))
			f.whole(item)
		}
	case Names:
		fail("hostvars can only be indexed, not used whole")
	}
	return value
}

func (f *frame) text(value any) string { return python.Str(f.whole(value)) }

func truthy(value any) bool { return python.Truthy(known(value)) }

func integer(value any) int {
	n, ok := known(value).(int)
	if !ok {
		fail("expected a whole number and got %s", python.Kind(value))
	}
	return n
}

// items lists what a for loop over the value would visit. The result may be shared.
func (f *frame) items(value any) []any {
	var items []any
	switch v := known(value).(type) {
	case []any:
		return v
	case *python.Dict:
		for key := range v.All() {
			items = append(items, key)
		}
	case string:
		for _, char := range v {
			items = append(items, string(char))
		}
	default:
		fail("expected a list and got %s", python.Kind(value))
	}
	f.spend(len(items))
	return items
}
