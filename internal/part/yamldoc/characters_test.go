package yamldoc_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

func TestABadCharacterIsReportedWhereItStands(t *testing.T) {
	for name, c := range map[string]struct{ text, at, cause string }{
		"Latin-1 in a comment":  {"a: 1\n# M\xfcller\n", "2:4", "not UTF-8"},
		"after other letters":   {"a: éé\x92\n", "1:6", "not UTF-8"},
		"cut short at the end":  {"a: 1\nb: \xc3", "2:4", "not UTF-8"},
		"after a mark":          {"\ufeffa: \xfc\n", "1:4", "not UTF-8"},
		"CRLF":                  {"a: 1\r\nb: 2\r\nc: \xfc\r\n", "3:4", "not UTF-8"},
		"CR":                    {"a: 1\rb: \xfc\r", "2:4", "not UTF-8"},
		"in a later document":   {"a: 1\n---\n" + strings.Repeat("# filler\n", 999) + "\xfc", "1002:1", "not UTF-8"},
		"colour":                {"a: 1\nb: \x1b[0m\n", "2:4", "copied from a terminal"},
		"delete":                {"a: \"x\x7f\"\n", "1:6", "U+007F"},
		"converted twice":       {"a: it\u0092s\n", "1:6", "U+0092"},
		"UTF-16 without a mark": {"a\x00:\x00", "1:2", "UTF-16"},
		"in UTF-16":             {"\xff\xfea\x00:\x00\n\x00 \x00\x01\x00", "2:2", "U+0001"},
	} {
		_, problems := yamldoc.ParseAll("file", []byte(c.text))
		got := problems.String()
		if len(problems) != 1 || !strings.HasPrefix(got, "file:"+c.at+":") || !strings.Contains(got, c.cause) {
			t.Errorf("%s: want %q at %s, got %s", name, c.cause, c.at, got)
		}
	}
}

func TestOtherSyntaxErrorsAreNotBlamedOnGoodCharacters(t *testing.T) {
	for _, text := range []string{"\ufeffa: \"é\t\ufffd😀\r\n", "\xff\xfea\x00:\x00 \x00\"\x00"} {
		if _, problems := yamldoc.Parse("file", []byte(text)); !strings.Contains(problems.String(), "end of stream") {
			t.Errorf("%q: %s", text, problems)
		}
	}
}
