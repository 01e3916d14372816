// Package config reads containerd's config files as containerd does, and merges them as it should.
//
// containerd's own merge loses settings. 1.7 replaces a plugin's whole table with that of an imported file.
// 2.0 and 2.1 rename the tables of version 2 only if the last file that has a version says 2.
package config

import (
	"slices"
	"strings"
)

// A Key is the path to a value, through the tables that hold it.
type Key []string

// Any stands in a pattern for one part of a key.
const Any = "*"

// Plugin returns a key within a plugin's table.
func Plugin(name string, parts ...string) Key { return append(Key{"plugins", name}, parts...) }

// CRI returns a key of the CRI plugin, as version 2 has it.
func CRI(parts ...string) Key { return Plugin(CRIPlugin, parts...) }

// Child returns a key within the table k.
func (k Key) Child(parts ...string) Key { return slices.Concat(k, parts) }

// Under reports whether the key starts with a pattern. Like containerd 2, it takes any letter case.
func (k Key) Under(pattern Key) bool {
	return len(k) >= len(pattern) && slices.EqualFunc(k[:len(pattern)], pattern, func(part, wanted string) bool {
		return wanted == Any || strings.EqualFold(part, wanted)
	})
}

// Is reports whether the whole key matches a pattern.
func (k Key) Is(pattern Key) bool { return len(k) == len(pattern) && k.Under(pattern) }

// String spells the key as a table's header does.
func (k Key) String() string {
	parts := slices.Clone(k)
	for i, part := range parts {
		if strings.ContainsAny(part, ".:/ ") {
			parts[i] = `"` + part + `"`
		}
	}
	return strings.Join(parts, ".")
}
