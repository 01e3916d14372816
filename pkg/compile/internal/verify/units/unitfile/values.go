package unitfile

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

var (
	trueWords  = []string{"yes", "true", "on", "1", "y", "t"}
	falseWords = []string{"no", "false", "off", "0", "n", "f"}
)

// IsTrue reports whether systemd takes the value for yes.
func (l Line) IsTrue() bool { return slices.Contains(trueWords, strings.ToLower(l.Value)) }

// IsFalse reports whether systemd takes the value for no.
func (l Line) IsFalse() bool { return slices.Contains(falseWords, strings.ToLower(l.Value)) }

// choices are the words that a type of value takes. Source: systemd.service(5) and systemd.kill(5).
var choices = map[valueType][]string{
	"SERVICETYPE":    {"simple", "exec", "forking", "oneshot", "dbus", "notify", "notify-reload", "idle"},
	"SERVICERESTART": {"no", "always", "on-success", "on-failure", "on-abnormal", "on-watchdog", "on-abort"},
	"KILLMODE":       {"control-group", "mixed", "process", "none"},
}

// timeSpan is a little wider than systemd.time(7).
var timeSpan = sync.OnceValue(func() *regexp.Regexp {
	const units = `[uµμm]s|[um]sec|s|sec|seconds?|m|min|minutes?|h|hr|hours?|d|days?|w|weeks?|M|months?|y|years?`
	return regexp.MustCompile(`^(infinity|(\+?[0-9.]+\s*(` + units + `)?\s*)+)$`)
})

// valueFault says what is wrong with a setting's value, or is empty. It quotes no value that may be a secret.
func valueFault(l Line, t valueType) string {
	ignored := func(remedy string) string {
		return fmt.Sprintf("systemd would ignore %s=%s; %s", l.Key, l.Value, remedy)
	}
	switch {
	case l.Value == "":
		return ""
	case l.Key == "Environment":
		return environmentFault(l.Value)
	case t == unitsValue || l.Key == "WantedBy" || l.Key == "RequiredBy":
		return unitListFault(l)
	case strings.Contains(l.Value, " #") && isOneValue(l.Key, t):
		return "systemd takes the # and what follows for a part of the value of " + l.Key +
			"=; put the comment on a line of its own"
	case choices[t] != nil && !slices.Contains(choices[t], l.Value):
		return ignored(suggestChoice(l.Value, choices[t]))
	case t == secondsValue && !timeSpan().MatchString(l.Value):
		return ignored("write a time such as 30s, 5min or infinity")
	// Release by release, the switches of the sandbox learn further words.
	case t == booleanValue && !l.IsTrue() && !l.IsFalse() && !isSandboxSwitch(l.Key):
		return ignored("write yes or no")
	}
	return ""
}

func suggestChoice(value string, known []string) string {
	if slices.ContainsFunc(known, func(word string) bool { return IsMisspelling(value, word) }) {
		return yamldoc.Suggest(value, known)
	}
	return "expected one of " + strings.Join(known, ", ")
}

func isSandboxSwitch(key string) bool {
	return strings.HasPrefix(key, "Protect") || strings.HasPrefix(key, "Private")
}

// isOneValue reports whether a comment would spoil the value. After a list it is mostly skipped, word by word.
func isOneValue(key string, t valueType) bool {
	types := []valueType{booleanValue, secondsValue, "CONDITION", "FILE", "LIMIT", "NODE", "PATH", "TIMER", "UNSIGNED"}
	return choices[t] != nil || slices.Contains(types, t) ||
		slices.Contains([]string{"User", "Group", "WorkingDirectory", "Options", "Type"}, key)
}

func unitListFault(l Line) string {
	for name := range l.Words() {
		// systemctl adds .service to a bare name, but a unit's file must have the whole name.
		if (SectionOf(name) == "" || strings.Contains(name, ",")) && !strings.ContainsAny(name, `%"'`) {
			return fmt.Sprintf("%q is not the name of a unit, so systemd would leave it out of %s=; "+
				"write whole names, such as a.service or b.target, with spaces between them", name, l.Key)
		}
	}
	return ""
}

func environmentFault(value string) string {
	words, openQuote := splitWords(value)
	if openQuote {
		return "a quote is not closed, so systemd would not set that variable; close it"
	}
	const quoteIt = `write Environment="%s=...", with the quotes, if the value holds spaces`
	previous := "NAME"
	for _, word := range words {
		name, _, assigns := strings.Cut(word.Text, "=")
		switch {
		case word.Bare && isComment(word.Text):
			return ""
		case word.hasUnknownSpecifier():
			return "systemd would not set this variable: " + unknownSpecifier
		case strings.Contains(name, "%"):
		case !assigns || !isVariableName(name):
			return "a word here is not NAME=VALUE, so systemd would drop it; " + fmt.Sprintf(quoteIt, previous)
		default:
			previous = name
		}
	}
	return ""
}

func isVariableName(name string) bool {
	const digits = "0123456789"
	const letters = "_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	return name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1])
}

const unknownSpecifier = "it has a % that starts none of systemd's specifiers; write %% for a percent sign"

func (w Word) hasUnknownSpecifier() bool { return hasUnknownSpecifier(w.Text) }

// hasUnknownSpecifier finds the likes of %20 and %F. Source: src/core/unit-printf.c, which has the other letters.
func hasUnknownSpecifier(text string) bool {
	for {
		_, rest, _ := strings.Cut(text, "%")
		if rest == "" {
			return false
		}
		if strings.ContainsAny(rest[:1], "0123456789eFkKOQxXzZ") {
			return true
		}
		text = rest[1:]
	}
}

// SectionOf gives Service for a.service, and so on. It is empty for what is not the name of a unit.
func SectionOf(name string) string { return sectionsBySuffix[path.Ext(name)] }

var sectionsBySuffix = map[string]string{
	".service": "Service", ".socket": "Socket", ".mount": "Mount", ".automount": "Automount", ".swap": "Swap",
	".target": "Target", ".path": "Path", ".timer": "Timer", ".slice": "Slice", ".scope": "Scope", ".device": "Device",
}

// Sections yields the section of each type of unit.
func Sections() iter.Seq[string] { return maps.Values(sectionsBySuffix) }
