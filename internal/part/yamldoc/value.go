// Package yamldoc reads YAML strictly and remembers where every value stood.
package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/pkg/diag"
)

// Kind is the shape of a value.
type Kind uint8

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "a map"}[k]
}

// Value is a YAML value with its aliases expanded. Scalars keep the text as it
// was typed, so 1.30 never turns into 1.3. Methods accept a nil Value, which is
// a key that is absent.
type Value struct {
	Kind Kind
	Text string
	// Items are the elements of a list or the values of a map, in file order.
	Items []*Value
	// Name is the key of a map's value.
	Name string
	// Path leads from the top of the file to here, such as nodes[2].ip.
	Path string

	// index finds the keys of a large map.
	index              map[string]int
	tag                string
	file               string
	line, column       int32
	keyLine, keyColumn int32
	style              yaml.Style
	blank, overrides   bool
}

// Pos is where the value stands.
func (v *Value) Pos() diag.Position {
	if v == nil {
		return diag.Position{}
	}
	return diag.Position{File: v.file, Line: int(v.line), Column: int(v.column)}
}

// KeyPos is where the value's key stands.
func (v *Value) KeyPos() diag.Position {
	if v == nil || v.keyLine == 0 {
		return v.Pos()
	}
	return diag.Position{File: v.file, Line: int(v.keyLine), Column: int(v.keyColumn)}
}

// IsSet reports whether the value is present and not null.
func (v *Value) IsSet() bool { return v != nil && v.Kind != Null }

// IsBlank reports whether nothing at all was written for the value, not even null.
func (v *Value) IsBlank() bool { return v != nil && v.blank }

// Overrides reports whether the value takes the place of one that a << merge would have brought.
func (v *Value) Overrides() bool { return v != nil && v.overrides }

// Field returns the value of one key of a map.
func (v *Value) Field(name string) *Value {
	if v == nil || v.Kind != Map {
		return nil
	}
	if i, found := v.find(name); found {
		return v.Items[i]
	}
	return nil
}

// find returns the place of a key among the items of a map.
func (v *Value) find(name string) (i int, found bool) {
	if v.index != nil {
		i, found = v.index[name]
		return i, found
	}
	i = slices.IndexFunc(v.Items, func(item *Value) bool { return item.Name == name })
	return i, i >= 0
}

func (v *Value) reindex() {
	const small = 32
	v.index = nil
	if v.Kind == Map && len(v.Items) > small {
		v.index = make(map[string]int, len(v.Items))
		for i, item := range v.Items {
			v.index[item.Name] = i
		}
	}
}

// Elements returns the items of a list. Anything else that is set counts as a list of one.
func (v *Value) Elements() []*Value {
	switch {
	case !v.IsSet():
		return nil
	case v.Kind == List:
		return v.Items
	}
	return []*Value{v}
}

// longestKey bounds the search for a key in the middle of a path. Host names, the longest, have 253 characters.
const longestKey = 300

// Get follows a path such as link.routes.0.via. A key may itself hold dots.
func (v *Value) Get(path string) *Value {
	if v == nil || path == "" {
		return v
	}
	if whole := v.Field(path); whole != nil {
		return whole
	}
	if v.Kind == Map {
		for i := range min(len(path), longestKey) {
			if path[i] != '.' {
				continue
			}
			if found := v.Field(path[:i]).Get(path[i+1:]); found != nil {
				return found
			}
		}
		return nil
	}
	first, rest, _ := strings.Cut(path, ".")
	elements := v.Elements()
	if i, err := strconv.Atoi(first); err == nil && i >= 0 && i < len(elements) {
		return elements[i].Get(rest)
	}
	return nil
}

// Nearest is Get, but for an absent key it returns the closest value above it.
func (v *Value) Nearest(path string) *Value {
	for {
		if found := v.Get(path); found != nil || path == "" {
			return found
		}
		path = path[:max(strings.LastIndexByte(path, '.'), 0)]
	}
}

// Filter returns a copy of a map with only the values that keep accepts.
func (v *Value) Filter(keep func(*Value) bool) *Value {
	return v.With(slices.DeleteFunc(slices.Clone(v.Items), func(item *Value) bool { return !keep(item) }))
}

// With returns a copy of a map or list that holds other items.
func (v *Value) With(items []*Value) *Value {
	changed := *v
	changed.Items = items
	changed.reindex()
	return &changed
}

// Merge lays over on top of base. Maps merge by key; anything else replaces.
// Neither is changed, and every value keeps the position at which it was set.
func Merge(base, over *Value) *Value {
	if over == nil {
		return base
	}
	if base == nil || base.Kind != Map || over.Kind != Map {
		return over
	}
	items := make([]*Value, len(base.Items), len(base.Items)+len(over.Items))
	copy(items, base.Items)
	for _, item := range over.Items {
		if i, found := base.find(item.Name); found {
			items[i] = Merge(items[i], item)
		} else {
			items = append(items, item)
		}
	}
	return over.With(items)
}
