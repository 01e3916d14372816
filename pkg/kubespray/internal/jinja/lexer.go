package jinja

import (
	"regexp"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

type tokenKind int

const (
	tokenEnd    tokenKind = iota
	tokenData             // text between tags
	tokenString           // already unescaped
	tokenNumber
	tokenName
	tokenSymbol // an operator, or the edge of a tag
)

type token struct {
	kind tokenKind
	text string
}

const spaces = " \t\r\n"

var (
	wordToken = regexp.MustCompile(`^(?:(\d+(?:\.\d+)?)|([A-Za-z_]\w*)|(\*\*|//|[=!<>]=|[-+*/%~<>=|.,:()\[\]{}]))`)
	rawBlock  = regexp.MustCompile(`(?s)^\{%-?\s*raw\s*-?%\}(.*?)(\{%-?\s*endraw\s*-?%\}|$)`)
	tagEnds   = map[string]string{"{{": "}}", "{%": "%}", "{#": "#}"}
)

func findTag(text string) int {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == '{' && tagEnds[text[i:i+2]] != "" {
			return i
		}
	}
	return -1
}

type lexer struct {
	rest   string
	tokens []token
}

func lex(source string) []token {
	l := lexer{rest: source}
	for start := findTag(l.rest); start >= 0; start = findTag(l.rest) {
		data := l.rest[:start]
		opening := l.rest[start : start+2]
		if strings.HasPrefix(l.rest[start+2:], "-") {
			data = strings.TrimRight(data, spaces)
		}
		l.data(data)
		if m := rawBlock.FindStringSubmatch(l.rest[start:]); m != nil {
			if m[2] == "" {
				fail("a {%% raw %%} is never closed")
			}
			l.data(m[1])
			l.rest = l.rest[start+len(m[0]):]
			continue
		}
		l.rest = strings.TrimPrefix(strings.TrimPrefix(l.rest[start+2:], "-"), "+")
		if opening == "{#" {
			l.skipComment()
		} else {
			l.tag(opening)
		}
	}
	l.data(l.rest)
	return append(l.tokens, token{kind: tokenEnd})
}

func (l *lexer) data(text string) {
	if text != "" {
		l.tokens = append(l.tokens, token{tokenData, text})
	}
}

func (l *lexer) skipComment() {
	end := strings.Index(l.rest, "#}")
	if end < 0 {
		fail("a {# is never closed")
	}
	l.rest = l.rest[len(strings.TrimSuffix(l.rest[:end], "-")):]
	l.closeTag("#}")
}

// closeTag consumes the end of a tag and the space that goes with it. Ansible
// sets trim_blocks, so a statement takes the newline after it.
func (l *lexer) closeTag(closing string) bool {
	if rest, ok := strings.CutPrefix(l.rest, "-"+closing); ok {
		l.rest = strings.TrimLeft(rest, spaces)
		return true
	}
	rest, ok := strings.CutPrefix(l.rest, closing)
	l.rest = rest
	if ok && closing != "}}" {
		l.rest = strings.TrimPrefix(rest, "\n")
	}
	return ok
}

func (l *lexer) tag(opening string) {
	l.tokens = append(l.tokens, token{tokenSymbol, opening})
	for braces := 0; ; {
		l.rest = strings.TrimLeft(l.rest, spaces)
		if braces == 0 && l.closeTag(tagEnds[opening]) {
			l.tokens = append(l.tokens, token{tokenSymbol, tagEnds[opening]})
			return
		}
		if body, rest, ok := python.CutQuoted(l.rest); ok {
			// Ansible keeps backslashes as written inside {{ }}, for regular expressions.
			if opening != "{{" {
				body = python.Unescape(body)
			}
			l.tokens = append(l.tokens, token{tokenString, body})
			l.rest = rest
			continue
		}
		m := wordToken.FindStringSubmatch(l.rest)
		if m == nil {
			fail("a %s is never closed, or holds something that is not Jinja", opening)
		}
		t := token{tokenSymbol, m[0]}
		switch {
		case m[1] != "":
			t.kind = tokenNumber
		case m[2] != "":
			t.kind = tokenName
		case t.text == "{":
			braces++
		case t.text == "}":
			braces--
		}
		l.tokens = append(l.tokens, t)
		l.rest = l.rest[len(t.text):]
	}
}
