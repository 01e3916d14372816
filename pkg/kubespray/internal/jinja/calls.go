package jinja

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

type arguments struct {
	positional, named []expression
	names             []string
}

// arguments reads a list in parentheses, if one follows.
func (p *parser) arguments() (a arguments) {
	if p.accept("(") {
		p.separated(")", func() {
			if p.tokens[0].kind == tokenName && p.tokens[1] == (token{tokenSymbol, "="}) {
				a.names = append(a.names, p.name())
				p.next()
				a.named = append(a.named, p.expression())
			} else {
				a.positional = append(a.positional, p.expression())
			}
		})
	}
	return a
}

// call is one use of a filter, test or method.
type call struct {
	*frame
	input any
	args  []any
	named map[string]any // arg takes out each one that is understood
}

func (a arguments) call(f *frame, input any) call {
	c := call{frame: f, input: input, args: evaluate(f, a.positional)}
	if a.names != nil {
		c.named = map[string]any{}
		for i, name := range a.names {
			c.named[name] = a.named[i](f)
		}
	}
	return c
}

// arg returns an argument that may be given by position or by name.
func (c call) arg(position int, name string, fallback any) any {
	if value, ok := c.named[name]; ok {
		delete(c.named, name)
		return value
	}
	if position >= 0 && position < len(c.args) {
		return c.args[position]
	}
	return fallback
}

// need returns an argument that must be there.
func (c call) need(position int) any {
	if position >= len(c.args) {
		fail("a filter or test lacks an argument")
	}
	return known(c.args[position])
}

// finish refuses an option that was not understood, since ignoring it would change the result.
func (c call) finish(name string) {
	if len(c.named) > 0 {
		fail("%s is supported here, but not with these named arguments", name)
	}
}

func (f *frame) function(name string, a arguments) any {
	switch name {
	case "lookup", "query", "q":
		panic(failure{ErrLookup})
	case "undef":
		return undefined{&UndefinedError{"the value"}}
	case "range":
		c := a.call(f, nil)
		start := 0
		stop := integer(c.need(0))
		step := integer(c.arg(2, "", 1))
		if len(c.args) > 1 {
			start, stop = stop, integer(c.args[1])
		}
		numbers := []any{}
		for n := start; step > 0 && n < stop || step < 0 && n > stop; n += step {
			f.spend(4)
			numbers = append(numbers, n)
		}
		return numbers
	}
	fail("the function %s is not supported here", name)
	return nil
}

func (f *frame) method(name string, c call) any {
	defer c.finish(name)
	switch receiver := known(c.input).(type) {
	case string:
		if result := f.textMethod(name, receiver, c); result != nil {
			return result
		}
	case []any:
		if name == "index" {
			i := f.indexOf(receiver, c.need(0))
			if i < 0 {
				fail("index() found no such item in the list")
			}
			return i
		}
	case *python.Dict, Names:
		switch name {
		case "get":
			return orElse(f.item(receiver, c.need(0)), c.arg(1, "", nil))
		case "keys":
			return f.items(receiver)
		case "values":
			return mapEntries(c, func(_ string, value any) any { return value })
		case "items":
			return mapEntries(c, func(key string, value any) any { return []any{key, value} })
		}
	}
	fail("the method %s of %s is not supported here", name, python.Kind(c.input))
	return nil
}

// textMethod returns nil for a method that it does not know.
func (f *frame) textMethod(name, text string, c call) any {
	f.spend(len(text))
	switch name {
	case "split", "lower", "upper", "replace":
		return f.filter(name, c)
	case "strip":
		return f.filter("trim", c)
	case "lstrip":
		return strings.TrimLeft(text, f.text(c.arg(0, "", spaces)))
	case "rstrip":
		return strings.TrimRight(text, f.text(c.arg(0, "", spaces)))
	case "startswith":
		return strings.HasPrefix(text, asText(c.need(0)))
	case "endswith":
		return strings.HasSuffix(text, asText(c.need(0)))
	case "join":
		return f.filter("join", call{frame: f, input: c.need(0), args: []any{text}})
	}
	return nil
}

func asText(value any) string {
	text, ok := known(value).(string)
	if !ok {
		fail("expected text and got %s", python.Kind(value))
	}
	return text
}

func asDict(value any) *python.Dict {
	dict, ok := known(value).(*python.Dict)
	if !ok {
		fail("expected a mapping written out in full and got %s", python.Kind(value))
	}
	return dict
}

func mapEntries(c call, convert func(key string, value any) any) any {
	list := []any{}
	for key, value := range asDict(c.input).All() {
		list = append(list, convert(key, value))
	}
	return c.built(list)
}

func orElse(value, fallback any) any {
	if _, missing := value.(undefined); missing {
		return fallback
	}
	return value
}

// item is both a[b] and a.b. A part of something undefined is undefined.
func (f *frame) item(target, key any) any {
	if _, missing := target.(undefined); missing {
		return target
	}
	switch t := known(target).(type) {
	case Names:
		return get(t, f.text(key))
	case *python.Dict:
		if value, ok := t.Get(f.text(key)); ok {
			return value
		}
	case []any, string:
		items := f.items(t)
		if i, ok := known(key).(int); ok && i >= -len(items) && i < len(items) {
			return items[(i+len(items))%len(items)]
		}
	}
	return undefined{&UndefinedError{"a key or index that it reads from " + python.Kind(target)}}
}

func (f *frame) slice(target, start, stop, step any) any {
	items := f.items(target)
	by := 1
	if step != nil {
		by = integer(step)
		if by == 0 {
			fail("a slice cannot step by zero")
		}
	}
	lowest := min(max(by, -1), 0) // going backwards, the bounds run from len-1 to -1
	bound := func(value any, fallback int) int {
		if value == nil {
			return fallback
		}
		i := integer(value)
		if i < 0 {
			i += len(items)
		}
		return min(max(i, lowest), len(items)+lowest)
	}
	ends := []int{lowest, len(items) + lowest}
	if by < 0 {
		slices.Reverse(ends)
	}
	picked := []any{}
	to := bound(stop, ends[1])
	for i := bound(start, ends[0]); i >= 0 && (by > 0 && i < to || by < 0 && i > to); i += by {
		picked = append(picked, items[i])
	}
	f.spend(len(picked))
	if _, isText := target.(string); isText {
		return concatenate(picked)
	}
	return picked
}
