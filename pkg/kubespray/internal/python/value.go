// Package python models the values that Ansible variables hold, and the rules
// of Python by which inventories and templates read, print and compare them.
//
// A value is nil, bool, int, float64, string, []any, *Dict, Unsafe or Vault.
package python

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Unsafe is text tagged !unsafe, which is never treated as a template.
type Unsafe string

// Vault stands for a value encrypted with ansible-vault. The ciphertext is not kept.
type Vault struct{}

// Dict is a mapping that remembers the order of its keys. The zero value is empty.
type Dict struct {
	keys   []string
	values map[string]any
}

// DictOf builds a Dict from alternating keys and values.
func DictOf(pairs ...any) *Dict {
	d := &Dict{}
	for pair := range slices.Chunk(pairs, 2) {
		d.Set(Str(pair[0]), pair[1])
	}
	return d
}

// Set adds a key, or replaces its value in place.
func (d *Dict) Set(key string, value any) {
	if d.values == nil {
		d.values = map[string]any{}
	}
	if _, ok := d.values[key]; !ok {
		d.keys = append(d.keys, key)
	}
	d.values[key] = value
}

// Get returns the value of a key.
func (d *Dict) Get(key string) (any, bool) {
	value, ok := d.values[key]
	return value, ok
}

// Len returns the number of keys.
func (d *Dict) Len() int { return len(d.keys) }

// All yields the entries in the order in which they were added.
func (d *Dict) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range d.keys {
			if !yield(key, d.values[key]) {
				return
			}
		}
	}
}

// Truthy is Python's bool().
func Truthy(value any) bool {
	switch v := value.(type) {
	case nil:
		return false
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	}
	n, isNumber := Number(value)
	return !isNumber || n != 0
}

// Bool reads the words that Ansible accepts for true and false.
func Bool(value any) (result, ok bool) {
	switch value.(type) {
	case bool, int, string:
		switch strings.ToLower(strings.TrimSpace(Str(value))) {
		case "true", "yes", "on", "1":
			return true, true
		case "false", "no", "off", "0":
			return false, true
		}
	}
	return false, false
}

// Number converts the types that Python does arithmetic on.
func Number(value any) (float64, bool) {
	switch v := value.(type) {
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	case int:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}

// Equal is Python's ==.
func Equal(a, b any) bool { return EqualFunc(a, b, equalScalars) }

// EqualFunc compares lists and mappings item by item, and all else with scalars.
func EqualFunc(a, b any, scalars func(a, b any) bool) bool {
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, func(a, b any) bool { return EqualFunc(a, b, scalars) })
	case *Dict:
		y, ok := b.(*Dict)
		if !ok || x.Len() != y.Len() {
			return false
		}
		for key, value := range x.All() {
			if other, ok := y.Get(key); !ok || !EqualFunc(value, other, scalars) {
				return false
			}
		}
		return true
	}
	return scalars(a, b)
}

func equalScalars(a, b any) bool {
	if x, ok := Number(a); ok {
		y, ok := Number(b)
		return ok && x == y
	}
	return a == b
}

// Str is Python's str().
func Str(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case string:
		return v
	case Unsafe:
		return string(v)
	case bool:
		if v {
			return "True"
		}
		return "False"
	case int:
		return strconv.Itoa(v)
	case float64:
		return formatFloat(v)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Repr(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case *Dict:
		var items []string
		for key, item := range v.All() {
			items = append(items, Repr(key)+": "+Repr(item))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprintf("<%s>", Kind(value))
}

var escaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// Repr is Python's repr().
func Repr(value any) string {
	text, ok := value.(string)
	if !ok {
		return Str(value)
	}
	text = escaper.Replace(text)
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `\'`) + "'"
}

func formatFloat(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if f == math.Trunc(f) {
		text += ".0"
	}
	return text
}

// Kind names a value's type for a message, without showing the value.
func Kind(value any) string {
	switch value.(type) {
	case nil:
		return "nothing"
	case bool:
		return "a boolean"
	case int, float64:
		return "a number"
	case string, Unsafe:
		return "text"
	case []any:
		return "a list"
	case Vault:
		return "a vault value"
	}
	return "a mapping"
}

// Size measures a value in items and bytes, and stops counting once past limit.
// Lists may share their items, so the full size can be exponential in the memory held.
func Size(value any, limit int) int {
	size := 1
	switch v := value.(type) {
	case string:
		size += len(v)
	case Unsafe:
		size += len(v)
	case []any:
		for _, item := range v {
			size += Size(item, limit-size)
			if size > limit {
				break
			}
		}
	case *Dict:
		for key, item := range v.All() {
			size += len(key) + Size(item, limit-size)
			if size > limit {
				break
			}
		}
	}
	return size
}
