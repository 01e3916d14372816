package unitfile

import (
	"path"
	"slices"
	"strings"
)

// A Command is one program with its arguments.
type Command struct {
	Program   string
	Arguments []Word
	// MayFail is the prefix "-".
	MayFail bool
	// ViaShell is the prefix "|", with which systemd 258 and later give the whole line to a shell.
	ViaShell bool
	// OpenQuote is set if the line ends within quotes.
	OpenQuote bool
}

// A Word is a part of a value, without its quotes.
type Word struct {
	Text string
	// Bare is set if it had no quotes and no escapes.
	Bare bool
}

func isCommandKey(key string) bool {
	switch key {
	case "ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecReload",
		"ExecStopPre", "ExecStop", "ExecStopPost":
		return true
	}
	return false
}

// readCommands returns several commands if a semicolon stands alone between them.
func readCommands(value string) (commands []Command) {
	words, openQuote := splitWords(value)
	for len(words) > 0 {
		end := slices.Index(words, Word{Text: ";", Bare: true})
		if end < 0 {
			end = len(words)
		}
		if end > 0 {
			program := strings.TrimLeft(words[0].Text, "-@:+!|")
			prefixes := strings.TrimSuffix(words[0].Text, program)
			commands = append(commands, Command{
				Program:   program,
				Arguments: words[1:end],
				MayFail:   strings.Contains(prefixes, "-"),
				ViaShell:  strings.Contains(prefixes, "|"),
				OpenQuote: openQuote && end == len(words),
			})
		}
		words = words[min(end+1, len(words)):]
	}
	return commands
}

// splitWords leaves escapes as they are. Unlike in a shell, a backslash also escapes within single quotes.
func splitWords(value string) (words []Word, openQuote bool) {
	for value = strings.TrimLeft(value, whitespace); value != ""; value = strings.TrimLeft(value, whitespace) {
		var word Word
		word, value, openQuote = cutWord(value)
		words = append(words, word)
	}
	return words, openQuote
}

func cutWord(value string) (word Word, rest string, openQuote bool) {
	end := strings.IndexAny(value, whitespace)
	if end < 0 {
		end = len(value)
	}
	if !strings.ContainsAny(value[:end], `"'\`) {
		return Word{Text: value[:end], Bare: true}, value[end:], false
	}

	var text strings.Builder
	var quote byte
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && i+1 < len(value):
			text.WriteString(value[i : i+2])
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(whitespace, c) >= 0:
			return Word{Text: text.String()}, value[i:], false
		default:
			text.WriteByte(c)
		}
	}
	return Word{Text: text.String()}, "", quote != 0
}

// refusal says why systemd does not take the command, or is empty.
func (c Command) refusal() string {
	switch {
	case c.OpenQuote:
		return "a quote is not closed; close it, and end each line of the command but the last with a backslash"
	case hasUnknownSpecifier(c.Program) || slices.ContainsFunc(c.Arguments, Word.hasUnknownSpecifier):
		return unknownSpecifier
	case c.ViaShell || strings.HasPrefix(c.Program, "%") || c.setsVariable():
		return ""
	case c.Program == "" || c.Program == "." || strings.HasSuffix(c.Program, "/"):
		return "it names no program; start it with the absolute path of one, directly after any prefix such as -"
	case path.IsAbs(c.Program) || !strings.Contains(c.Program, "/"):
		return ""
	case strings.HasPrefix(c.Program, "$"):
		return "the program " + c.Program + " starts with a variable, which systemd expands only in arguments; " +
			"write its absolute path"
	}
	return "the program " + c.Program + " is a relative path; write its absolute path"
}

func (c Command) setsVariable() bool {
	name, _, assigns := strings.Cut(c.Program, "=")
	return assigns && isVariableName(name)
}

// shellism describes what only a shell would understand in the command, or is empty.
func (c Command) shellism() string {
	const remedy = "; put the command in a script, or in sh -c '...'"
	switch {
	case c.ViaShell || path.Base(c.Program) == "ssh": // which gives its arguments to a shell on the other side
		return ""
	case c.setsVariable():
		return "systemd would take the variable at its start for the program; set it with Environment="
	case strings.HasPrefix(c.Program, "$"):
		return "systemd expands variables only in arguments, and would look for a program named " + c.Program +
			"; write its absolute path"
	case slices.Contains([]string{"cd", "exec", "export", "for", "if", "source", "until", "while"}, c.Program):
		return c.Program + " is a word of the shell, and systemd runs no shell" + remedy
	}
	for _, word := range c.Arguments {
		if word.Bare && word.Text == "#" {
			return "the program would get # and what follows as arguments; put the comment on a line of its own"
		}
		if operator := word.shellOperator(); operator != "" {
			return "systemd runs no shell, so the program would get " + operator + " as an argument" + remedy
		}
	}
	return ""
}

var shellOperators = []string{"&&", "||", "|", "&>", "&", "2>&1", "2>", ">>", ">", "<", "$(", "`"}

func (w Word) shellOperator() string {
	for _, operator := range shellOperators {
		if w.Bare && strings.HasPrefix(w.Text, operator) {
			return operator
		}
	}
	return ""
}
