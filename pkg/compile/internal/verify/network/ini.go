package network

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// An ini is a networkd file or a keyfile. The two daemons' parsers differ, and neither library gives line numbers.
type ini struct {
	sections []string
	settings []setting
	// flaw is the first line that the daemon cannot read, or nil.
	flaw *flaw
}

type setting struct {
	section, key, value string
	line                int
}

// A flaw never quotes its line, which may hold a key.
type flaw struct {
	line            int
	problem, remedy string
	// fatal is set if the daemon gives up the whole file.
	fatal bool
}

func (f *ini) has(section string) bool { return slices.Contains(f.sections, section) }

// get returns the last setting of a key, which is the one that counts. Its line is 0 if there is none.
func (f *ini) get(section, key string) setting {
	for _, s := range slices.Backward(f.settings) {
		if s.section == section && s.key == key {
			return s
		}
	}
	return setting{}
}

func (f *ini) isBroken() bool { return f.flaw != nil && f.flaw.fatal }

func (f *ini) note(found flaw) {
	if f.flaw == nil || found.fatal && !f.flaw.fatal {
		f.flaw = &found
	}
}

// add takes a line that is neither blank nor a comment. If strict, no flaw is forgiven.
func (f *ini) add(text string, line int, strict bool) {
	key, value, isSetting := strings.Cut(text, "=")
	switch {
	case text[0] == '[':
		name, isClosed := strings.CutSuffix(strings.TrimSpace(text[1:]), "]")
		if !isClosed {
			f.note(flaw{line, "starts a section but does not end in ]", "give the header a line of its own", true})
		}
		f.sections = append(f.sections, name)
	case !isSetting || key == "":
		f.note(flaw{line, "is neither a section nor a setting", "write KEY=VALUE, or start a comment with #", strict})
	case len(f.sections) == 0:
		f.note(flaw{line, "comes before any section", "put its [section] above it", strict})
	default:
		section := f.sections[len(f.sections)-1]
		f.settings = append(f.settings, setting{section, strings.TrimSpace(key), strings.TrimLeft(value, " \t"), line})
	}
}

const byteOrderMark = "\uFEFF"

// readNetworkd follows config_parse in systemd's src/shared/conf-parser.c.
var readNetworkd = entry.Reader(func(contents string) *ini {
	f := new(ini)
	var continued strings.Builder
	var first int
	// The blank line at the end closes a last line that asks to be continued.
	for i, text := range strings.Split(strings.TrimPrefix(contents, byteOrderMark)+"\n", "\n") {
		text = strings.TrimSpace(text)
		if strings.HasPrefix(text, "#") || strings.HasPrefix(text, ";") {
			continue
		}
		if continued.Len() == 0 {
			first = i + 1
		}
		text, goesOn := strings.CutSuffix(text, `\`)
		continued.WriteString(text + " ")
		if goesOn {
			continue
		}
		if whole := strings.TrimSpace(continued.String()); whole != "" {
			f.add(whole, first, false)
		}
		continued.Reset()
	}
	return f
})

// readKeyfile follows GLib's GKeyFile, to which a semicolon starts no comment, and blanks after a value belong to it.
var readKeyfile = entry.Reader(func(contents string) *ini {
	f := new(ini)
	contents, hasMark := strings.CutPrefix(contents, byteOrderMark)
	if hasMark {
		f.note(flaw{1, "starts with a byte order mark", "save the file without one", true})
	}
	for i, text := range strings.Split(contents, "\n") {
		text = strings.TrimLeft(strings.TrimSuffix(text, "\r"), " \t")
		if text != "" && text[0] != '#' {
			f.add(text, i+1, true)
		}
	}
	return f
})
