package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A field is one number of a date or a time.
type field struct {
	name        string
	least, most int
	// backwards is set if a step with no range counts down.
	backwards bool
}

var (
	monthField      = field{name: "month", least: 1, most: 12}
	dayField        = field{name: "day", least: 1, most: 31}
	dayFromEndField = field{name: "day from the month's end", least: 1, most: 28, backwards: true}

	timeFields = []field{{name: "hour", most: 23}, {name: "minute", most: 59}, {name: "second", most: 59}}
)

var itemPattern = regexp.MustCompile(`^(\d{1,4})(?:\.\.(\d{1,4}))?(?:/(\d{1,4}))?$`)

// read returns the numbers that a field stands for. It is *, or a list of FIRST[..LAST][/STEP].
func (f field) read(text string) (numbers []int, err error) {
	if text == "*" {
		text = fmt.Sprintf("%d..%d", f.least, f.most)
	}
	for item := range strings.SplitSeq(text, ",") {
		ofItem, err := f.readItem(item)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, ofItem...)
	}
	return numbers, nil
}

func (f field) readItem(item string) (numbers []int, err error) {
	match := itemPattern.FindStringSubmatch(item)
	if match == nil {
		if step, isCrons := strings.CutPrefix(item, "*/"); isCrons {
			return nil, fmt.Errorf("a step needs a start, so %s would be %d/%s", item, f.least, step)
		}
		return nil, fmt.Errorf("%q is no %s", item, f.name)
	}
	first := number(match[1], 0)
	last, step := number(match[2], first), number(match[3], 1)
	isRange, hasStep := match[2] != "", match[3] != ""
	if first < f.least || max(first, last) > f.most {
		return nil, fmt.Errorf("the %s %s is not within %d..%d", f.name, item, f.least, f.most)
	}

	switch {
	case isRange || !hasStep:
	case f.backwards:
		first, last = f.least, first
	default:
		last = f.most
	}
	if (isRange || hasStep) && (step == 0 || first+step > last) {
		return nil, fmt.Errorf("the %s %s has no second value", f.name, item)
	}
	for n := first; n <= last; n += step {
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func number(digits string, byDefault int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return byDefault
}
