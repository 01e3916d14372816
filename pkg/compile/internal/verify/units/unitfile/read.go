// Package unitfile reads one unit or drop-in by systemd's rules, and knows nothing of the node.
//
// go-systemd's parser will not do: it keeps no line numbers, refuses lines that systemd skips, and skips others
// without a word. The rules are those of systemd's src/shared/conf-parser.c and src/core/load-fragment.c.
package unitfile

import (
	"iter"
	"strings"
)

// A Line is a section's header, a setting, or text that is neither. It includes the lines that continue it.
type Line struct {
	// Number is that of its first line, counted from 1.
	Number int
	Kind   LineKind
	// Section is empty above the first header.
	Section    string
	Key, Value string
	// Commands are set for a key such as ExecStart.
	Commands []Command
	// AfterCommand is set directly below such a key.
	AfterCommand bool
}

// LineKind is what systemd takes a line for.
type LineKind int

// The kinds of line.
const (
	Setting LineKind = iota
	Header
	// BadHeader starts like a header and does not end like one. systemd reads no further.
	BadHeader
	// Stray has no equals sign.
	Stray
)

const whitespace = " \t\r\n"

// Read returns the lines of a file, without comments and blank lines.
func Read(contents string) []Line {
	lines := make([]Line, 0, strings.Count(contents, "\n")+1)
	var previous Line
	for number, text := range joinedLines(contents) {
		line := readLine(text, previous.Section)
		line.Number = number
		line.AfterCommand = len(previous.Commands) > 0
		lines = append(lines, line)
		if line.Kind == BadHeader {
			break
		}
		previous = line
	}
	return lines
}

func readLine(text, section string) Line {
	if name, opens := strings.CutPrefix(text, "["); opens {
		if name, closes := strings.CutSuffix(name, "]"); closes {
			return Line{Kind: Header, Section: name}
		}
		return Line{Kind: BadHeader}
	}
	key, value, assigns := strings.Cut(text, "=")
	if !assigns || key == "" {
		return Line{Kind: Stray, Section: section}
	}
	line := Line{Section: section, Key: strings.Trim(key, whitespace), Value: strings.Trim(value, whitespace)}
	if isCommandKey(line.Key) {
		line.Commands = readCommands(line.Value)
	}
	return line
}

// joinedLines yields each line with those that a backslash joins to it. A comment may stand between them.
func joinedLines(contents string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var parts []string
		var number, first int
		flush := func() bool {
			text := strings.Trim(strings.Join(parts, " "), whitespace)
			parts = parts[:0]
			return text == "" || yield(first, text)
		}
		for text := range strings.Lines(strings.TrimPrefix(contents, "\ufeff")) {
			number++
			if isComment(strings.TrimLeft(text, whitespace)) {
				continue
			}
			if len(parts) == 0 {
				first = number
			}
			text = strings.TrimRight(text, "\r\n")
			if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 {
				parts = append(parts, text[:len(text)-1])
				continue
			}
			if parts = append(parts, text); !flush() {
				return
			}
		}
		flush()
	}
}

func isComment(text string) bool { return strings.HasPrefix(text, "#") || strings.HasPrefix(text, ";") }

// Words yields the words of a list, up to what was meant as a comment.
func (l Line) Words() iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsSeq(l.Value) {
			if isComment(word) || !yield(word) {
				return
			}
		}
	}
}
