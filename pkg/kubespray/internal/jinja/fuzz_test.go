package jinja

import (
	"testing"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

type fixedNames map[string]any

func (n fixedNames) Get(name string) (any, error) {
	if value, ok := n[name]; ok {
		return value, nil
	}
	return nil, &UndefinedError{name}
}

// No template may panic, or build more than its budget pays for.
func FuzzRender(f *testing.F) {
	for _, seed := range []string{
		"{{ l[1:] | map('upper') | select('match', 'A') | join(s) }}{# c #}",
		"{% for k, v in d.items() if v is defined %}{{ loop.index ~ k }}{% else %}-{% endfor %}",
		"{%- if n | ipaddr('net') and not u is none -%}{{ n | ipsubnet(24, -1) | ipmath(2 ** 8) }}{% endif %}",
		"{% set x = {'a': [1.5, v]} | combine(d, recursive=true) %}" +
			"{{ '%03d' % 7 }}{{ s | regex_replace('(.)', '\\1') }}",
	} {
		f.Add(seed)
	}
	names := fixedNames{
		"s": "a,b",
		"n": "10.0.0.0/16",
		"l": []any{"a", "b", 1, nil},
		"d": python.DictOf("k", []any{}),
		"v": python.Vault{},
	}
	f.Fuzz(func(t *testing.T, source string) {
		const budget = 20_000
		engine := Engine{Budget: budget}
		if result, err := engine.Render(source, names); err == nil && python.Size(result, 30*budget) > 30*budget {
			t.Fatal("the result is out of proportion to the budget")
		}
	})
}
