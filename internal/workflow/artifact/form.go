package artifact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/parbake/parbake/pkg/compile"
)

// A form is what a kind of file starts with. Where a publisher has no checksum,
// it is all that tells the file from a proxy's sign-in page.
type form struct{ name, magic string }

var (
	program = form{"a Linux program", "\x7fELF"}
	archive = form{"a gzip archive", "\x1f\x8b"}
)

func formOf(a compile.Download) form {
	if a.CNI || len(a.Members) > 0 {
		return archive
	}
	return program
}

const interceptedHint = "a proxy or the mirror may have answered in its place"

// check refuses a local file of another form. mirrorPath is for the message.
func (f form) check(local, mirrorPath string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil || bytes.HasPrefix(head, []byte(f.magic)) {
		return err
	}
	if err := checkAnswer(head); err != nil {
		return fmt.Errorf("%w: %s is not %s: %w", ErrMismatch, mirrorPath, f.name, err)
	}
	return fmt.Errorf("%w: %s is not %s; %s", ErrMismatch, mirrorPath, f.name, interceptedHint)
}

// checkAnswer refuses what no publisher's file is.
func checkAnswer(data []byte) error {
	switch {
	case len(data) == 0:
		return errors.New("the answer is empty; " + interceptedHint)
	case strings.HasPrefix(http.DetectContentType(data), "text/html"):
		return errors.New("the answer is a web page; " + interceptedHint)
	}
	return nil
}
