package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	maxPatternLen = 1024
)

var withPort = regexp.MustCompile(`^(?:` +
	`\[([^\[\]]*:[^\[\]]*:[^\[\]]*|[^\[\]:]+)\]` + // an address or name in brackets
	`|((?:[^:\[\]]|\[[^\]]*\])+)` + // or a name, which may hold ranges
	`):(\d{1,5})$`)

// expandPattern lists the hosts that a pattern such as "web[01:20:2].example:2222" names.
func expandPattern(pattern string) (names []string, port int, err error) {
	if pattern == "" || len(pattern) > maxPatternLen {
		return nil, 0, fmt.Errorf("a host name must have 1 to %d characters", maxPatternLen)
	}
	if !strings.ContainsAny(pattern, ":[") {
		return []string{pattern}, 0, nil
	}
	if m := withPort.FindStringSubmatch(pattern); m != nil {
		pattern = m[1] + m[2]
		port, _ = strconv.Atoi(m[3]) // at most five digits
	}
	ranges, tail, err := parseRanges(pattern)
	if err != nil {
		return nil, 0, fmt.Errorf("host range %s: %w", pattern, err)
	}
	names = []string{""}
	for _, r := range ranges {
		longer := make([]string, 0, len(names)*r.count())
		for _, name := range names {
			for i := range r.count() {
				longer = append(longer, name+r.before+r.item(i))
			}
		}
		names = longer
	}
	for i := range names {
		names[i] += tail
	}
	return names, port, nil
}

// hostRange is one [first:last:step] and the text before it.
type hostRange struct {
	before            string
	first, last, step int
	width             int
	alphabetic        bool
}

func (r hostRange) count() int { return min((r.last-r.first)/r.step, maxRange) + 1 }

func (r hostRange) item(i int) string {
	n := r.first + i*r.step
	if r.alphabetic {
		return letters[n : n+1]
	}
	return fmt.Sprintf("%0*d", r.width, n)
}

// parseRanges counts as it goes, so a pattern that is too large is never expanded.
func parseRanges(pattern string) (ranges []hostRange, tail string, err error) {
	for total := 1; ; {
		before, rest, found := strings.Cut(pattern, "[")
		if !found {
			return ranges, pattern, nil
		}
		bounds, rest, closed := strings.Cut(rest, "]")
		if !closed {
			return nil, "", errors.New("the [ is never closed")
		}
		r, err := parseRange(bounds)
		if err != nil {
			return nil, "", err
		}
		total *= r.count()
		if total > maxRange {
			return nil, "", errTooMany
		}
		r.before = before
		ranges = append(ranges, r)
		pattern = rest
	}
}

var errTooMany = fmt.Errorf("it names more than %d hosts, the most that a cluster may have", maxRange)

func parseRange(text string) (hostRange, error) {
	r := hostRange{step: 1}
	bounds := strings.Split(text, ":")
	if len(bounds) < 2 || len(bounds) > 3 || bounds[1] == "" {
		return r, errors.New("write it as [first:last] or [first:last:step]")
	}
	first, last := bounds[0], bounds[1]
	if first == "" {
		first = "0"
	}
	if len(bounds) == 3 {
		var err error
		if r.step, err = strconv.Atoi(bounds[2]); err != nil || r.step < 1 {
			return r, errors.New("the step must be a whole number above zero")
		}
	}
	r.first, r.last = strings.Index(letters, first), strings.Index(letters, last)
	r.alphabetic = len(first) == 1 && len(last) == 1 && r.first >= 0 && r.last >= 0
	if !r.alphabetic {
		from, errFirst := strconv.ParseUint(first, 10, 62)
		to, errLast := strconv.ParseUint(last, 10, 62)
		if errors.Is(errLast, strconv.ErrRange) {
			return r, errTooMany
		}
		if errFirst != nil || errLast != nil {
			return r, errors.New("the bounds must be two numbers or two letters")
		}
		r.first, r.last = int(from), int(to)
	}
	if len(first) > 1 && first[0] == '0' {
		r.width = len(first)
		if len(last) != r.width {
			return r, errors.New("bounds padded with zeros must be equally long")
		}
	}
	if r.first > r.last {
		return r, errors.New("it ends before it begins")
	}
	return r, nil
}
