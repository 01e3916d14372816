package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/diag"
)

// maxBytes is above the limit of other inputs, since an operator's CRDs in one file can pass that.
const maxBytes = 64 << 20

// readText drops a byte order mark and the CR of each line's end, and decodes UTF-16, as kubectl would.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", maxBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}

// asUTF8 replaces each byte that is not UTF-8, as kubectl would. In a comment that does no harm.
func (c *checker) asUTF8(file, text string) string {
	if utf8.ValidString(text) {
		return text
	}
	for i, line := range strings.Split(text, "\n") {
		if code, _, _ := strings.Cut(" "+line, " #"); !utf8.ValidString(code) {
			at := diag.Position{File: file, Line: i + 1, Column: 1}
			c.problems.Add(rule.ManifestNotUTF8.Problem(at, "",
				"this line is not UTF-8, so kubectl would turn a character of it into U+FFFD; save the file as UTF-8"))
			break
		}
	}
	return string([]rune(text))
}
