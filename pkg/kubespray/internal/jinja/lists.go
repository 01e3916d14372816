package jinja

import (
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

func (c call) listFilter(name string) (any, bool) {
	switch name {
	case "list":
		return c.items(c.input), true
	case "length", "count":
		return len(c.items(c.input)), true
	case "first":
		return c.item(c.items(c.input), 0), true
	case "last":
		return c.item(c.items(c.input), -1), true
	case "reverse":
		return c.slice(c.input, nil, nil, -1), true
	case "join":
		items := c.items(c.input)
		separator := c.text(c.arg(0, "d", ""))
		c.spendEach(len(items), len(separator))
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = c.text(item)
		}
		return strings.Join(texts, separator), true
	case "sort":
		return c.sorted(), true
	case "min":
		return c.item(c.sorted(), 0), true
	case "max":
		return c.item(c.sorted(), -1), true
	case "unique":
		return c.unique(c.items(c.input)), true
	case "union":
		return c.unique(slices.Concat(c.items(c.input), c.items(c.need(0)))), true
	case "intersect", "difference":
		other := c.items(c.need(0))
		return slices.DeleteFunc(c.unique(c.items(c.input)), func(item any) bool {
			return c.contains(other, item) != (name == "intersect")
		}), true
	case "flatten":
		return flatten([]any{}, c.items(c.whole(c.input)), integer(c.arg(0, "levels", -1))), true
	case "select", "reject", "selectattr", "rejectattr":
		return c.selection(strings.HasPrefix(name, "select"), strings.HasSuffix(name, "attr")), true
	case "map":
		return c.mapItems(), true
	case "extract":
		value := c.item(c.need(0), c.input)
		if len(c.args) > 1 {
			for _, key := range flatten(nil, c.args[1:2], 1) {
				value = c.item(value, key)
			}
		}
		return value, true
	case "dict2items":
		return mapEntries(c, func(key string, value any) any { return python.DictOf("key", key, "value", value) }), true
	case "items2dict":
		dict := &python.Dict{}
		for _, item := range c.items(c.input) {
			dict.Set(c.text(c.item(item, "key")), c.item(item, "value"))
		}
		return dict, true
	case "combine":
		dict := &python.Dict{}
		recursive := truthy(c.arg(-1, "recursive", false))
		for _, other := range flatten(nil, append([]any{c.input}, c.args...), 1) {
			dict = combine(dict, asDict(c.built(other)), recursive)
		}
		return dict, true
	}
	return nil, false
}

func (c call) sorted() []any {
	fold := func(value any) any {
		if text, ok := value.(string); ok {
			return strings.ToLower(text)
		}
		return value
	}
	items := slices.Clone(c.items(c.whole(c.input)))
	slices.SortStableFunc(items, func(a, b any) int { return order(fold(a), fold(b)) })
	if truthy(c.arg(0, "reverse", false)) {
		slices.Reverse(items)
	}
	return items
}

func (c call) unique(items []any) []any {
	seen := map[string]bool{}
	unique := []any{}
	for _, item := range items {
		if key := python.Repr(c.whole(item)); !seen[key] {
			seen[key] = true
			unique = append(unique, item)
		}
	}
	return unique
}

func flatten(into, items []any, levels int) []any {
	for _, item := range items {
		if list, ok := item.([]any); ok && levels != 0 {
			into = flatten(into, list, levels-1)
		} else if item != nil {
			into = append(into, item)
		}
	}
	return into
}

func combine(base, over *python.Dict, recursive bool) *python.Dict {
	merged := &python.Dict{}
	for key, value := range base.All() {
		merged.Set(key, value)
	}
	for key, value := range over.All() {
		old, _ := base.Get(key)
		oldDict, wasDict := old.(*python.Dict)
		if newDict, isDict := value.(*python.Dict); recursive && wasDict && isDict {
			value = combine(oldDict, newDict, true)
		}
		merged.Set(key, value)
	}
	return merged
}

// attribute follows a path such as "address.0".
func (c call) attribute(item, path any) any {
	for part := range strings.SplitSeq(c.text(path), ".") {
		if index, err := strconv.Atoi(part); err == nil {
			item = c.item(item, index)
		} else {
			item = c.item(item, part)
		}
	}
	return item
}

func (c call) selection(keep, byAttribute bool) []any {
	selected := []any{}
	for _, item := range c.items(c.input) {
		c.spend(1)
		tested := item
		args := c.args
		if byAttribute {
			tested = c.attribute(item, c.need(0))
			args = args[1:]
		}
		if len(args) == 0 {
			args = []any{"truthy"}
		}
		if c.test(asText(args[0]), call{frame: c.frame, input: tested, args: args[1:]}) == keep {
			selected = append(selected, item)
		}
	}
	return selected
}

func (c call) mapItems() []any {
	mapped := []any{}
	path := c.arg(-1, "attribute", nil)
	fallback := c.arg(-1, "default", nil)
	for _, item := range c.items(c.input) {
		if path == nil {
			name := asText(c.need(0))
			item = c.filter(name[strings.LastIndex(name, ".")+1:], call{frame: c.frame, input: item, args: c.args[1:]})
		} else if item = c.attribute(item, path); fallback != nil {
			item = orElse(item, fallback)
		}
		mapped = append(mapped, item)
	}
	return mapped
}
