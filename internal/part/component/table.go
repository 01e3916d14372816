package component

import (
	"embed"
	"iter"
	"math"
	"strings"
	"sync"

	"github.com/parbake/parbake/internal/part/catalog"
)

//go:embed tables
var tables embed.FS

// A Table says what each minor knows of some names. A minor that is newer than the table counts as its newest.
type Table[T any] struct {
	rows func() []row[T]
}

// A row holds for the minors from first to last.
type row[T any] struct {
	name        string
	first, last int
	facts       T
}

func newTable[T any](file string, read func(words []string) T) *Table[T] {
	return &Table[T]{rows: sync.OnceValue(func() (rows []row[T]) {
		for words := range lines(file) {
			first, last, _ := strings.Cut(words[1], "-")
			r := row[T]{name: words[0], first: version(first).Minor, last: math.MaxInt, facts: read(words[2:])}
			if last != "" {
				r.last = version(last).Minor
			}
			rows = append(rows, r)
		}
		return rows
	})}
}

// In returns all that a minor has, by name.
func (t *Table[T]) In(minor int) map[string]T {
	all := map[string]T{}
	for _, r := range t.rows() {
		if r.first <= minor && minor <= r.last {
			all[r.name] = r.facts
		}
	}
	return all
}

// Minors returns the first and the last minor that have a name. Both are 0 if the table has never heard of it.
func (t *Table[T]) Minors(name string) (first, last int) {
	for _, r := range t.rows() {
		if r.name != name {
			continue
		}
		if first == 0 {
			first = r.first
		}
		last = r.last
	}
	return first, last
}

// lines yields the words of each line of a table that is no comment.
func lines(file string) iter.Seq[[]string] {
	text, err := tables.ReadFile("tables/" + file + ".txt")
	if err != nil {
		panic(err) // a name in the source code, which the tests read
	}
	return func(yield func([]string) bool) {
		for line := range strings.Lines(string(text)) {
			if !strings.HasPrefix(line, "#") && !yield(strings.Fields(line)) {
				return
			}
		}
	}
}

func version(text string) (v catalog.Version) {
	if err := v.UnmarshalText([]byte(text)); err != nil {
		panic(err) // the generator wrote it
	}
	return v
}
