package fleetdiff

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
)

// numbered is a name parted around the last number of its first label: w, 12, .corp.example.
type numbered struct{ prefix, digits, suffix string }

func splitNumber(name string) numbered {
	const digits = "0123456789"
	label, _, _ := strings.Cut(name, ".")
	end := strings.LastIndexAny(label, digits) + 1
	if end == 0 {
		return numbered{prefix: name}
	}
	start := len(strings.TrimRight(name[:end], digits))
	return numbered{name[:start], name[start:end], name[end:]}
}

// compareNatural puts w2 before w10.
func compareNatural(a, b string) int {
	x, y := splitNumber(a), splitNumber(b)
	return cmp.Or(cmp.Compare(x.prefix, y.prefix), cmp.Compare(x.suffix, y.suffix), cmp.Compare(len(x.digits), len(y.digits)), cmp.Compare(x.digits, y.digits))
}

func (n numbered) next() numbered {
	number, _ := strconv.Atoi(n.digits)
	return numbered{n.prefix, fmt.Sprintf("%0*d", len(n.digits), number+1), n.suffix}
}

// fold lists names that are in natural order, with long runs written as w[1-5000].
// After most items, if that is not 0, it only counts the rest.
func fold(names []string, most int) string {
	const shortestRun = 4
	var items []string
	for len(names) > 0 {
		if len(items) == most && most > 0 {
			return fmt.Sprintf("%s and %d more", inspect.OneLine(strings.Join(items, ", ")), len(names))
		}
		first := splitNumber(names[0])
		last, run := first, 1
		for ; run < len(names) && first.digits != "" && splitNumber(names[run]) == last.next(); run++ {
			last = last.next()
		}
		if run < shortestRun {
			items, names = append(items, names[0]), names[1:]
		} else {
			items, names = append(items, first.prefix+"["+first.digits+"-"+last.digits+"]"+first.suffix), names[run:]
		}
	}
	return inspect.OneLine(strings.Join(items, ", "))
}
