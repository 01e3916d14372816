package jinja

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

func (f *frame) compare(operator string, left, right any) bool {
	switch operator {
	case "in", "not in":
		return f.contains(known(right), f.whole(left)) == (operator == "in")
	case "==", "!=":
		return python.Equal(f.whole(left), f.whole(right)) == (operator == "==")
	}
	return holds(operator, order(f.whole(left), f.whole(right)))
}

// holds applies a comparison, in either spelling, to the result of cmp.Compare.
func holds(operator string, order int) bool {
	switch operator {
	case "==", "=", "eq":
		return order == 0
	case "!=", "<>", "ne":
		return order != 0
	case "<", "lt":
		return order < 0
	case "<=", "le":
		return order <= 0
	case ">", "gt":
		return order > 0
	case ">=", "ge":
		return order >= 0
	}
	fail("the comparison is not one of ==, !=, <, <=, > and >=")
	return false
}

func order(left, right any) int {
	x, leftIsNumber := python.Number(left)
	if y, ok := python.Number(right); ok && leftIsNumber {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(asText(left), asText(right))
}

func (f *frame) contains(container, item any) bool {
	switch c := container.(type) {
	case string:
		return strings.Contains(f.text(c), asText(item))
	case *python.Dict, Names:
		_, missing := f.item(c, item).(undefined)
		return !missing
	}
	return f.indexOf(f.items(container), item) >= 0
}

type listID struct {
	first  *any
	length int
}

// indexOf keeps an index of each long list, so that every host can look for
// itself in its group without the cost growing with the square of the hosts.
func (f *frame) indexOf(list []any, item any) int {
	text, isText := item.(string)
	if !isText || len(list) < 32 {
		return slices.IndexFunc(list, func(other any) bool { return python.Equal(f.whole(other), item) })
	}
	id := listID{&list[0], len(list)}
	if f.indexes[id] == nil {
		if len(f.indexes) > 256 {
			clear(f.indexes)
		}
		index := make(map[string]int, len(list))
		for i, other := range slices.Backward(list) {
			if other, ok := f.whole(other).(string); ok {
				index[other] = i
			}
		}
		f.indexes[id] = index
	}
	if i, ok := f.indexes[id][text]; ok {
		return i
	}
	return -1
}

func (f *frame) arithmetic(operator string, left, right any) any {
	if operator == "~" {
		return python.Str(left) + python.Str(right)
	}
	switch l := left.(type) {
	case string:
		switch operator {
		case "+":
			return l + asText(right)
		case "*":
			count := max(integer(right), 0)
			f.spendEach(count, len(l))
			return strings.Repeat(l, count)
		case "%":
			if list, ok := right.([]any); ok {
				return f.format(l, list)
			}
			return f.format(l, []any{right})
		}
	case []any:
		if r, ok := right.([]any); ok && operator == "+" {
			return slices.Concat(l, r)
		}
	}
	x, leftIsNumber := python.Number(left)
	y, rightIsNumber := python.Number(right)
	if !leftIsNumber || !rightIsNumber {
		fail("%s does not work on %s and %s", operator, python.Kind(left), python.Kind(right))
	}
	result := calculate(operator, x, y)
	if !(math.Abs(result) < 1<<53) { // also catches NaN
		fail("it divides by zero, or makes a number that is too large")
	}
	_, leftIsFloat := left.(float64)
	_, rightIsFloat := right.(float64)
	if leftIsFloat || rightIsFloat || operator == "/" || result != math.Trunc(result) {
		return result
	}
	return int(result)
}

func calculate(operator string, x, y float64) float64 {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "//":
		return math.Floor(x / y)
	case "%":
		return x - y*math.Floor(x/y)
	}
	return math.Pow(x, y)
}

var formatVerb = regexp.MustCompile(`%(-?\d{0,3}(?:\.\d{1,2})?)(.?)`)

// format is Python's % on text.
func (f *frame) format(layout string, values []any) string {
	return formatVerb.ReplaceAllStringFunc(layout, func(verb string) string {
		if verb == "%%" {
			return "%"
		}
		if len(values) == 0 {
			fail("the format has more places than values")
		}
		value := values[0]
		values = values[1:]
		switch verb[len(verb)-1] {
		case 's':
			return f.text(fmt.Sprintf(verb, f.text(value)))
		case 'd', 'x', 'X', 'o':
			return f.text(fmt.Sprintf(verb, integer(value)))
		}
		fail("only %%s, %%d, %%x and %%o are supported in a format here")
		return ""
	})
}

var versionPart = regexp.MustCompile(`\d+|[a-zA-Z]+`)

// compareVersions orders as Python's LooseVersion does.
func compareVersions(a, b string) int {
	partsA := versionPart.FindAllString(a, -1)
	partsB := versionPart.FindAllString(b, -1)
	return slices.CompareFunc(partsA, partsB, func(a, b string) int {
		x, errX := strconv.Atoi(a)
		y, errY := strconv.Atoi(b)
		if (errX == nil) != (errY == nil) {
			fail("it compares two versions of which only one starts with v, or that differ in form")
		}
		if errX != nil {
			return cmp.Compare(a, b)
		}
		return cmp.Compare(x, y)
	})
}

func (f *frame) test(name string, c call) bool {
	defer c.finish(name)
	_, missing := c.input.(undefined)
	if name == "defined" || name == "undefined" {
		return missing == (name == "undefined")
	}
	switch kind := python.Kind(known(c.input)); name {
	case "none":
		return c.input == nil
	case "true", "false":
		return c.input == (name == "true")
	case "truthy", "falsy":
		return truthy(c.input) == (name == "truthy")
	case "string":
		return kind == python.Kind("")
	case "boolean":
		return kind == python.Kind(true)
	case "number":
		_, ok := python.Number(c.input)
		return ok
	case "mapping":
		return kind == python.Kind(&python.Dict{})
	case "sequence", "iterable":
		_, isNumber := python.Number(c.input)
		return !isNumber && c.input != nil
	case "even", "odd":
		return (integer(c.input)%2 == 0) == (name == "even")
	case "equalto", "eq", "==":
		return f.compare("==", c.input, c.need(0))
	case "ne", "!=":
		return f.compare("!=", c.input, c.need(0))
	case "lt", "le", "gt", "ge", "<", "<=", ">", ">=", "in":
		return f.compare(name, c.input, c.need(0))
	case "contains":
		return f.compare("in", c.need(0), c.input)
	case "match":
		return c.regexp(`\A(?:` + asText(c.need(0)) + `)`).MatchString(f.text(c.input))
	case "search", "regex":
		return c.regexp(asText(c.need(0))).MatchString(f.text(c.input))
	case "version", "version_compare":
		return holds(f.text(c.arg(1, "operator", "==")), compareVersions(f.text(c.input), f.text(c.need(0))))
	}
	fail("the test %s is not supported here", name)
	return false
}
