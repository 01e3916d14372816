// Package namelist writes the names of many nodes in little room.
package namelist

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
)

// numbered is a name split around the last number of its first label: w, 12, .corp.example.
type numbered struct{ prefix, digits, suffix string }

func splitNumber(name string) numbered {
	const digits = "0123456789"
	label, _, _ := strings.Cut(name, ".")
	end := strings.LastIndexAny(label, digits) + 1
	if end == 0 {
		return numbered{prefix: name}
	}
	start := len(strings.TrimRight(name[:end], digits))
	return numbered{prefix: name[:start], digits: name[start:end], suffix: name[end:]}
}

// Compare puts w2 before w10.
func Compare(a, b string) int {
	x, y := splitNumber(a), splitNumber(b)
	return cmp.Or(
		cmp.Compare(x.prefix, y.prefix),
		cmp.Compare(x.suffix, y.suffix),
		cmp.Compare(len(x.digits), len(y.digits)),
		cmp.Compare(x.digits, y.digits),
	)
}

// Sorted returns a copy of the names, in natural order.
func Sorted(names []string) []string { return slices.SortedFunc(slices.Values(names), Compare) }

func (n numbered) next() numbered {
	number, _ := strconv.Atoi(n.digits)
	n.digits = fmt.Sprintf("%0*d", len(n.digits), number+1)
	return n
}

// All is Some without a limit.
func All(names []string) string {
	return Some(names, len(names))
}

// Some lists names that are in natural order, with long runs written as w[1-5000].
// After limit items it only counts the rest.
func Some(names []string, limit int) string {
	var items []string
	for len(names) > 0 && len(items) < limit {
		item, count := firstItem(names)
		items = append(items, item)
		names = names[count:]
	}
	text := inspect.OneLine(strings.Join(items, ", "))
	if len(names) > 0 {
		text += fmt.Sprintf(" and %d more", len(names))
	}
	return text
}

// firstItem returns the first name or run of names, and how many names it stands for.
func firstItem(names []string) (item string, count int) {
	const shortestRun = 4
	first := splitNumber(names[0])
	if first.digits == "" {
		return names[0], 1
	}
	last := first
	count = 1
	for count < len(names) && splitNumber(names[count]) == last.next() {
		last = last.next()
		count++
	}
	if count < shortestRun {
		return names[0], 1
	}
	return fmt.Sprintf("%s[%s-%s]%s", first.prefix, first.digits, last.digits, first.suffix), count
}
