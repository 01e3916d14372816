package python

import (
	"regexp"
	"strconv"
	"strings"
)

const maxLiteralDepth = 100

var (
	numberPrefix = regexp.MustCompile(`^(0[xXoObB][0-9a-fA-F_]+|(\d(_?\d)*\.?(\d(_?\d)*)?|\.\d(_?\d)*)([eE][-+]?\d+)?)`)
	constants    = map[string]any{"True": true, "False": false, "None": nil}
)

// Literal reads text as ast.literal_eval does, and reports whether it is a
// literal at all. Tuples and sets become lists.
func Literal(text string) (any, bool) {
	r := literalReader{rest: text}
	value, ok := r.tuple("")
	if r.skipSpace(); !ok || r.rest != "" {
		return nil, false
	}
	return value, true
}

type literalReader struct {
	rest  string
	depth int
}

func (r *literalReader) skipSpace() {
	for {
		r.rest = strings.TrimLeft(r.rest, " \t\n")
		if !strings.HasPrefix(r.rest, "#") {
			return
		}
		_, r.rest, _ = strings.Cut(r.rest, "\n")
	}
}

// accept consumes a token. The empty token is the end of the text.
func (r *literalReader) accept(token string) (found bool) {
	if r.skipSpace(); token == "" {
		return r.rest == ""
	}
	r.rest, found = strings.CutPrefix(r.rest, token)
	return found
}

// tuple reads up to end. One value with no comma after it is just that value.
func (r *literalReader) tuple(end string) (any, bool) {
	first, ok := r.value()
	if !ok || r.accept(end) {
		return first, ok
	}
	if !r.accept(",") {
		return nil, false
	}
	return r.list([]any{first}, end)
}

func (r *literalReader) list(items []any, end string) (any, bool) {
	for !r.accept(end) {
		item, ok := r.value()
		if !ok {
			return nil, false
		}
		items = append(items, item)
		if !r.accept(",") {
			return items, r.accept(end)
		}
	}
	return items, true
}

func (r *literalReader) dictOrSet() (any, bool) {
	dict := &Dict{}
	for !r.accept("}") {
		key, ok := r.value()
		if !ok {
			return nil, false
		}
		if !r.accept(":") {
			if dict.Len() == 0 && r.accept(",") {
				return r.list([]any{key}, "}")
			}
			return []any{key}, dict.Len() == 0 && r.accept("}")
		}
		value, ok := r.value()
		if !ok {
			return nil, false
		}
		if dict.Set(Str(key), value); !r.accept(",") {
			return dict, r.accept("}")
		}
	}
	return dict, true
}

func (r *literalReader) value() (any, bool) {
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case r.depth > maxLiteralDepth, r.accept(""):
		return nil, false
	case r.accept("["):
		return r.list([]any{}, "]")
	case r.accept("{"):
		return r.dictOrSet()
	case r.accept("("):
		if r.accept(")") {
			return []any{}, true
		}
		return r.tuple(")")
	case r.accept("-"):
		return r.number("-")
	case r.accept("+"), strings.IndexByte("0123456789.", r.rest[0]) >= 0:
		return r.number("")
	}
	for word, value := range constants {
		if r.accept(word) {
			return value, true
		}
	}
	return r.text()
}

func (r *literalReader) number(sign string) (any, bool) {
	r.skipSpace()
	digits := numberPrefix.FindString(r.rest)
	r.rest = r.rest[len(digits):]
	plain := strings.ReplaceAll(digits, "_", "")
	if len(plain) > 1 && plain[0] == '0' && strings.Trim(plain, "0123456789") == "" {
		return 0, strings.Trim(plain, "0") == "" // 010 is a syntax error, not octal
	}
	if n, err := strconv.ParseInt(sign+digits, 0, 0); err == nil {
		return int(n), true
	}
	f, err := strconv.ParseFloat(sign+plain, 64)
	return f, err == nil && strings.ContainsAny(plain, ".eE")
}

// text reads one or more adjacent strings.
func (r *literalReader) text() (any, bool) {
	var joined strings.Builder
	for found := false; ; found = true {
		r.skipSpace()
		rest := r.rest
		raw := strings.HasPrefix(rest, "r") || strings.HasPrefix(rest, "R")
		if rest != "" && strings.IndexByte("rRuUbB", rest[0]) >= 0 {
			rest = rest[1:]
		}
		body, rest, ok := CutQuoted(rest)
		if !ok {
			return joined.String(), found
		}
		if !raw {
			body = Unescape(body)
		}
		joined.WriteString(body)
		r.rest = rest
	}
}

// CutQuoted splits off the quoted string that starts text, leaving its escapes as written.
func CutQuoted(text string) (body, rest string, ok bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", text, false
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return text[1:i], text[i+1:], true
		}
	}
	return "", text, false
}

// Unescape resolves backslash escapes. As in Python, an unknown one stays as written.
func Unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		quote := byte('"')
		if strings.HasPrefix(after, "'") {
			quote = '\''
		}
		char, _, rest, err := strconv.UnquoteChar(text[len(before):], quote)
		if err != nil {
			char = '\\'
			rest = after
		}
		out.WriteRune(char)
		text = rest
	}
}
