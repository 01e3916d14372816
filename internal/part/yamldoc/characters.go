package yamldoc

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parbake/parbake/pkg/diag"
)

// BadCharacter finds the first character that no YAML file may hold. The library refuses it without a position.
func BadCharacter(file string, data []byte) (at diag.Position, cause string, found bool) {
	// Like the library, take UTF-16 if it has a byte order mark.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		text = data
	}
	at = diag.Position{File: file, Line: 1, Column: 1}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case r == utf8.RuneError && size == 1:
			return at, "this byte is not UTF-8, as in a file saved as Latin-1 or Windows-1252; save it as UTF-8", true
		case !isPrintable(r):
			return at, describeControl(r), true
		case r == '\n' || r == '\r' && !bytes.HasPrefix(text, []byte("\n")):
			at.Line++
			at.Column = 1
		default:
			at.Column++
		}
	}
	return diag.Position{}, "", false
}

// isPrintable is the production c-printable of YAML's specification.
func isPrintable(r rune) bool {
	switch {
	case r == '\t' || r == '\n' || r == '\r' || r == '\u0085':
		return true
	case r < ' ' || '\u007f' <= r && r <= '\u009f':
		return false
	}
	return r != '\ufffe' && r != '\uffff'
}

func describeControl(r rune) string {
	switch r {
	case 0:
		return "this is a zero byte, as in a binary file or one saved as UTF-16; save it as UTF-8"
	case '\x1b':
		return "this is the control character U+001B, as in coloured text copied from a terminal; remove it"
	}
	return fmt.Sprintf("this is the control character %U, which an editor may not show; remove it", r)
}
