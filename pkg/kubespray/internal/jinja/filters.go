package jinja

import (
	"encoding/base64"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// filter applies a filter. Each family says whether the name is one of its own.
func (f *frame) filter(name string, c call) any {
	defer c.finish(name)
	f.spend(1)
	if name == "default" || name == "d" {
		fallback := c.arg(0, "default_value", "")
		alsoIfEmpty := truthy(c.arg(1, "boolean", false))
		if alsoIfEmpty && !truthy(orElse(c.input, nil)) {
			return fallback
		}
		return orElse(c.input, fallback)
	}
	known(c.input)
	for _, family := range []func(string) (any, bool){c.conversion, c.textFilter, c.listFilter, c.addressFilter} {
		if result, ok := family(name); ok {
			return result
		}
	}
	fail("the filter %s is not supported here", name)
	return nil
}

func (c call) conversion(name string) (any, bool) {
	switch name {
	case "mandatory":
		return c.input, true
	case "string":
		return c.text(c.input), true
	case "bool":
		value, _ := python.Bool(c.input)
		return value, true
	case "int", "float":
		number, ok := python.Number(c.input)
		if !ok {
			var err error
			number, err = strconv.ParseFloat(strings.TrimSpace(c.text(c.input)), 64)
			ok = err == nil
		}
		if fallback := c.arg(0, "default", 0); !ok {
			return fallback, true
		} else if len(c.args) > 1 {
			fail("int is supported here, but not with a base")
		}
		if name == "int" {
			return int(number), true
		}
		return number, true
	case "ternary":
		switch {
		case c.input == nil && len(c.args) > 2:
			return c.args[2], true
		case truthy(c.input):
			return c.need(0), true
		}
		return c.need(1), true
	}
	return nil, false
}

func (c call) textFilter(name string) (any, bool) {
	switch name {
	case "lower":
		return strings.ToLower(c.text(c.input)), true
	case "upper":
		return strings.ToUpper(c.text(c.input)), true
	case "trim":
		return strings.Trim(c.text(c.input), c.text(c.arg(0, "chars", spaces))), true
	case "basename":
		_, file := path.Split(c.text(c.input))
		return file, true
	case "dirname":
		dir, _ := path.Split(c.text(c.input))
		if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
			dir = trimmed
		}
		return dir, true
	case "b64encode":
		return base64.StdEncoding.EncodeToString([]byte(c.text(c.input))), true
	case "format":
		return c.format(c.text(c.input), c.args), true
	case "split":
		return c.split(), true
	case "replace":
		text := c.text(c.input)
		old := c.text(c.need(0))
		replacement := c.text(c.need(1))
		c.spendEach(strings.Count(text, old), len(replacement))
		return strings.Replace(text, old, replacement, integer(c.arg(2, "count", -1))), true
	case "regex_replace":
		text := c.text(c.input)
		pattern := c.regexp(asText(c.need(0)))
		replacement := c.text(c.arg(1, "replacement", ""))
		replacement = goTemplate(strings.ReplaceAll(replacement, "$", "$$"))
		c.spendEach(len(text)+1, len(replacement)+1)
		return pattern.ReplaceAllString(text, replacement), true
	case "regex_search":
		return c.regexSearch(), true
	}
	return nil, false
}

func (c call) split() []any {
	text := c.text(c.input)
	pieces := strings.Fields(text)
	if separator := c.arg(0, "sep", nil); separator != nil {
		limit := integer(c.arg(1, "maxsplit", -1))
		if limit >= 0 {
			limit = min(limit, len(text)) + 1
		}
		pieces = strings.SplitN(text, asText(separator), limit)
	}
	list := make([]any, len(pieces))
	for i, piece := range pieces {
		list[i] = piece
	}
	return list
}

var groupReference = regexp.MustCompile(`\\(?:(\d+)|g<(\w+)>)`)

// regexpCost is charged for each byte of a pattern: compiling is slow beside other steps.
const regexpCost = 20

func (c call) regexp(pattern string) *regexp.Regexp {
	c.spendEach(len(pattern), regexpCost+len(c.text(c.input))/8)
	if truthy(c.arg(-1, "ignorecase", false)) {
		pattern = "(?i)" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		fail("its regular expression is not valid, " +
			"or uses look-around or back-references, which are not supported here")
	}
	return compiled
}

func (c call) regexSearch() any {
	pattern := c.regexp(asText(c.need(0)))
	text := c.text(c.input)
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil {
		return nil
	}
	if len(c.args) == 1 {
		return text[match[0]:match[1]]
	}
	var groups []any
	for _, reference := range c.args[1:] {
		group := pattern.ExpandString(nil, goTemplate(asText(reference)), text, match)
		groups = append(groups, c.built(string(group)))
	}
	return groups
}

// goTemplate rewrites Python's references to the groups of a match, such as \1, as Go's.
func goTemplate(replacement string) string {
	return groupReference.ReplaceAllString(replacement, "$${$1$2}")
}
